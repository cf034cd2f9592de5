//! Runs the `gcnc` command in a scratch copy of `tests/inputs`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

pub struct Folder(TempDir);

/// What a command left.
#[derive(Debug)]
pub struct Done {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Done {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// The command with the words of `line`, which may have `< FILE` and `> FILE`. The default target is gfx803.
    pub fn command(&self, line: &str) -> Command {
        let (mut command, mut words) = (Command::new(env!("CARGO_BIN_EXE_gcnc")), line.split_whitespace());
        command.current_dir(self.0.path());
        while let Some(word) = words.next() {
            match word {
                "<" => command.stdin(File::open(self.path(words.next().unwrap())).unwrap()),
                ">" => command.stdout(File::create(self.path(words.next().unwrap())).unwrap()),
                _ => command.arg(word),
            };
        }
        if !["--target", "disasm", "targets"].iter().any(|word| line.contains(word)) {
            command.args(["--target", "gfx803"]);
        }
        command
    }

    pub fn run(&self, line: &str) -> Done {
        Done::of(&mut self.command(line))
    }

    /// The output of a command that must succeed without a remark.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let done = self.run(line);
        assert_eq!((done.status, &*done.stderr), (Some(0), ""), "{line}");
        done.stdout
    }

    /// Checks that a command fails with one message that starts with `start`, and leaves no new file.
    #[track_caller]
    pub fn refuses(&self, line: &str, start: &str) {
        let count = || fs::read_dir(self.0.path()).unwrap().count();
        let (before, done) = (count(), self.run(line));
        assert!(done.stderr.starts_with(&format!("gcnc: {start}")), "{line}: {done:?}");
        assert_eq!((done.status, done.stderr.lines().count(), count()), (Some(1), 1, before), "{line}: {done:?}");
    }

    /// What `scale.json` makes of 1, 2, 3 and 4 with another shader.
    #[track_caller]
    pub fn scaled(&self, shader: &str, flags: &str) -> Vec<f32> {
        self.write("job.json", self.text("scale.json").replace("scale.wgsl", shader));
        self.ok(&format!("run job.json --out out {flags}"));
        self.read("out/data.bin").as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }
}

/// `text` as Windows may save it.
pub fn windows(text: &str) -> String {
    format!("\u{FEFF}{}", text.replace('\n', "\r\n"))
}

/// Runs the examples of `docs/command-line.md` that need glslang, or else the others, and returns how many there are.
///
/// The output must be as shown, but for numbers and spacing. A line of `...` stands for any lines.
pub fn run_manual(with_glslang: bool) -> usize {
    let manual = include_str!("../../docs/command-line.md").replace('\r', "");
    let blocks = manual.split("```console").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    let mut count = 0;
    for block in blocks.filter(|block| block.contains(" scale.comp ") == with_glslang) {
        let folder = Folder::new();
        for example in block.split("\n$ gcnc ").skip(1) {
            let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
            let done = folder.run(line);
            assert_eq!(done.status, Some(shown.starts_with("gcnc: ").into()), "{line}: {done:?}");
            let printed = done.stdout + &done.stderr;
            assert!(is_as_shown(&shapes(&printed), &shapes(shown)), "{line} printed\n{printed}");
            count += 1;
        }
    }
    count
}

fn shapes(text: &str) -> Vec<String> {
    text.lines().map(|line| line.chars().filter(|c| !c.is_ascii_digit() && !c.is_whitespace()).collect()).collect()
}

fn is_as_shown(printed: &[String], shown: &[String]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [any, rest @ ..] if any == "..." => (0..=printed.len()).any(|skipped| is_as_shown(&printed[skipped..], rest)),
        [line, rest @ ..] => printed.first() == Some(line) && is_as_shown(&printed[1..], rest),
    }
}
