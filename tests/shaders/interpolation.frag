// Every qualifier of interpolation.
#version 450
layout(location = 0) in vec2 at_center;
layout(location = 1) centroid in vec2 at_centroid;
layout(location = 2) sample in vec2 at_sample;
layout(location = 3) noperspective in vec2 linear_center;
layout(location = 4) noperspective centroid in vec2 linear_centroid;
layout(location = 5) noperspective sample in vec2 linear_sample;
layout(location = 6) flat in vec2 first_corner;
layout(location = 0) out vec4 results[4];

void main() {
    results = vec4[](vec4(at_center, linear_center), vec4(at_centroid, linear_centroid), vec4(at_sample, linear_sample),
                     first_corner.xyxy);
}
