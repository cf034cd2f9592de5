// Votes within each quad: with helpers, and with a lane that a branch has left out.
#version 460
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_quad_control : require
layout(full_quads) in;
layout(quad_derivatives) in;
layout(location = 0) out vec4 color;

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    bool is_far = pixel.x + pixel.y > 7, is_first = (pixel.x | pixel.y) % 2 == 0;
    color = vec4(subgroupQuadAny(is_far), subgroupQuadAll(pixel.x < 3), 5, 5);
    if (!is_first) color.zw = vec2(subgroupQuadAny(pixel.x == 2 && pixel.y % 2 == 0), subgroupQuadAll(pixel.x % 2 + pixel.y % 2 > 0));
}
