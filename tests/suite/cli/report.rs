//! `gcnc report`.

use crate::command::Folder;

/// The cells of each instruction's row: source, address, instruction, VGPRs and SGPRs.
fn rows(page: &str) -> Vec<Vec<&str>> {
    page.lines().filter(|line| line.starts_with("<tr id=i")).map(|line| line.split("<td").skip(1).collect()).collect()
}

fn source_of<'a>(page: &'a str, opcode: &str) -> &'a str {
    let rows = rows(page);
    let index = rows.iter().position(|row| row[2].contains(opcode)).unwrap();
    rows[..=index].iter().rfind(|row| row[0] != ">").unwrap()[0]
}

#[test]
fn source_lines_stand_beside_their_instructions() {
    let folder = Folder::new();
    let page = folder.ok("report glow.wgsl --entry shade -o -");
    assert!(source_of(&page, "image_sample_l").contains("glow.wgsl:23</small> let texel = textureSampleLevel("));
    assert!(!page.contains("glow.wgsl:1<"));
    // The text in a module of SPIR-V 1.0 starts with remarks of glslang's.
    folder.ok("report scale.comp.spv --constant factor=3");
    let page = folder.text("scale.comp.html");
    assert!(source_of(&page, "v_mul_f32").ends_with("scale.comp:10</small> data[gl_LocalInvocationIndex] *= factor;"));
}

#[test]
fn the_page_agrees_with_the_statistics() {
    let folder = Folder::new();
    for name in ["nested_loops.comp", "spill_sgprs.comp", "switch.comp", "texture_in_branch.frag"] {
        let spirv = crate::shaders::spirv(name);
        let shader = gcnc::compile(&spirv, &gcnc::Options::new("gfx803".parse().unwrap())).unwrap();
        folder.write("shader.spv", spirv);
        let page = folder.ok("report shader.spv -o -");
        let (rows, statistics) = (rows(&page), shader.statistics());
        let peak = |column: usize| rows.iter().map(|row| row[column][1..].parse::<u32>().unwrap()).max().unwrap();
        assert_eq!(rows.len(), statistics.instructions as usize, "{name}");
        assert!((1..=statistics.vgprs).contains(&peak(3)) && (1..=statistics.sgprs).contains(&peak(4)), "{name}");
        assert_eq!(page.matches("<tr id=b").count(), page.matches("<text ").count(), "{name}");
        for link in page.split("href=#").skip(1).map(|rest| rest.split('>').next().unwrap()) {
            assert!(page.contains(&format!(" id={link}>")) || page.contains(&format!(" id={link} ")), "{name}: {link}");
        }
        assert!(name != "nested_loops.comp" || page.contains("loop depth 2") && page.contains("'edge back'"));
    }
}

#[test]
fn the_page_stands_alone_and_the_users_text_stays_text() {
    let folder = Folder::new();
    let comment = "* factor; // </table><script>alert(1)</script> &lt;";
    folder.write("a&b.wgsl", folder.text("scale.wgsl").replace("* factor;", comment));
    let page = folder.ok("report a&b.wgsl -o -");
    assert!(
        page.contains("&lt;/table&gt;&lt;script&gt;alert(1)&lt;/script&gt; &amp;lt;") && page.contains("<h1>a&amp;b")
    );
    assert_eq!(page.matches("<script").count(), 1);
    assert!(["http", "src=", "<link", "@import"].iter().all(|outside| !page.contains(outside)));
}

#[test]
fn an_object_has_the_code_of_its_source_at_either_size_of_wave() {
    let folder = Folder::new();
    for wave in [32, 64] {
        folder.ok(&format!("compile scale.comp.spv --target gfx1100 --wave {wave} -o scale.o"));
        let of_source = folder.ok(&format!("report scale.comp.spv --target gfx1100 --wave {wave} -o -"));
        let of_object = folder.ok("report scale.o -o -");
        let code = |page| Vec::from_iter(rows(page).into_iter().map(|row| row[1..].concat()));
        assert!(of_object.contains("The function <b>main</b> on gfx1100") && !code(&of_object).is_empty());
        assert_eq!(code(&of_object), code(&of_source));
    }
    folder.refuses("report scale.o --entry other", "scale.o: the object has no such function");
}
