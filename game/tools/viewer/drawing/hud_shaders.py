"""GLSL for text and rounded boxes, in the form that `shaders.py` describes."""

# Pieces of one texture, each at its own size. It blends the texels itself, to weigh them by
# their alpha, to leave out other pieces', and to add light, so that thin strokes stay as bright.
PIECES = """
layout(location = 0) in vec4 box;  // its bottom left corner, and its size
layout(location = 1) in vec4 source;  // that corner in the texture
out vec2 spot; flat out vec4 piece;
void main() {
    spot = (quad_corner() * 0.5 + 0.5) * (box.zw + 1.0) - 1.0;
    piece = vec4(source.xy, box.zw);
    gl_Position = on_screen(box.xy + spot + 0.5);
}
// fragment
uniform sampler2D picture; in vec2 spot; flat in vec4 piece; out vec4 pixel;
vec4 texel(vec2 place) {
    vec2 within = clamp(place, vec2(0.0), piece.zw - 1.0);
    vec4 colour = texelFetch(picture, ivec2(piece.xy + within), 0);
    return vec4(colour.rgb * colour.rgb, 1.0) * colour.a * float(place == within);
}
void main() {
    vec2 rounded = round(spot * 16.0) / 16.0, low = floor(rounded), share = rounded - low;
    vec4 below = mix(texel(low), texel(low + vec2(1.0, 0.0)), share.x);
    vec4 above = mix(texel(low + vec2(0.0, 1.0)), texel(low + 1.0), share.x);
    vec4 sum = mix(below, above, share.y);
    pixel = vec4(sqrt(sum.rgb / max(sum.a, 1e-4)), sum.a);
}"""

# Each is filled from the left as far as `style.z` of the way, and is dim beyond.
BOX = """
layout(location = 0) in vec4 box;
layout(location = 1) in vec4 fill_paint;
layout(location = 2) in vec4 rim_paint;
layout(location = 3) in vec4 style;  // the corners' radius, the rim's width, how full it is
out vec2 offset; flat out vec4 fill; flat out vec4 rim; flat out vec4 form; flat out float end;
void main() {
    vec2 reach = (box.zw - box.xy) / 2.0;
    offset = quad_corner() * (reach + 0.5);
    fill = fill_paint; rim = rim_paint;
    form = vec4(reach, min(style.x, min(reach.x, reach.y)), style.y);
    float past_the_ends = float(style.z >= 1.0) - float(style.z <= 0.0);
    end = (2.0 * style.z - 1.0) * (reach.x - style.y) + past_the_ends;
    gl_Position = on_screen(box.xy + reach + offset);
}
// fragment
in vec2 offset; flat in vec4 fill; flat in vec4 rim; flat in vec4 form; flat in float end;
out vec4 pixel;
void main() {
    vec2 past = abs(offset) - form.xy + form.z;
    float depth = form.z - length(max(past, 0.0)) - min(max(past.x, past.y), 0.0) + 0.5;
    vec4 empty = vec4(mix(rim.rgb, fill.rgb, 0.12) + 0.12, rim.a);
    pixel = mix(empty, fill, clamp(end - offset.x + 0.5, 0.0, 1.0));
    pixel = mix(rim, pixel, form.w > 0.0 ? clamp(depth - form.w, 0.0, 1.0) : 1.0);
    pixel.a *= clamp(depth, 0.0, 1.0);
}"""
