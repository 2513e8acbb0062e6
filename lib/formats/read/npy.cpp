// NumPy's .npy: a signature, a Python dictionary with the type, order and shape, then the values.

#include "formats/input_format.hpp"
#include "formats/text/encoding.hpp"
#include "math/eigen.hpp"
#include "store/io/raw_rows.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

/// What follows `key` in the header's dictionary, up to one of the characters in `end`.
std::string_view entry(std::string_view header, std::string_view key, std::string_view end) {
    const auto colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos)
        throw Error("the .npy header is damaged: it has no {}", key);
    const auto rest = header.substr(colon + 1);
    return trim(rest.substr(0, rest.find_first_of(end)));
}

Shape parse_shape(std::string_view tuple) {
    Shape shape;
    for (const auto& part : split(replace_all(replace_all(tuple, "(", ""), "L", ""), ',')) {
        if (!trim(part).empty()) shape.push_back(parse_integer(trim(part)).value_or(-1));
    }
    return shape.empty() ? Shape{1} : shape;
}

Array from_float16(const Array& halves, Index /*first*/) {
    Array result(Type::float32, halves.shape());
    std::ranges::transform(halves.as<std::uint16_t>(), result.as<float>().begin(), [](auto bits) {
        return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits));
    });
    return result;
}

/// Of UTF-32, or of bytes, which are taken as they are.  [... × characters] → [...]
Array from_characters(const Array& characters) {
    Array result(Type::text, {characters.shape().begin(), characters.shape().end() - 1});
    const Array table = characters.reshaped({result.size(), characters.shape().back()});
    for (Index i = 0; i < result.size(); ++i) {
        const auto bytes = table.row_range(i, 1).bytes();
        std::string padded(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        if (characters.type() == Type::uint32) padded = transcode(padded, utf32, "UTF-8");
        result.as<std::string>()[i] = padded.substr(0, padded.find('\0'));
    }
    return result;
}

Rows read_values(const store::Input& input, Index offset, std::string_view code, Shape shape) {
    const auto size = code.size() > 2 ? parse_integer(code.substr(2)).value_or(0) : 0;
    const char kind = size > 0 ? code[1] : '?';
    const auto raw = [&](Type type) {
        return store::raw_rows(input.file(), offset, type, shape,
                               code[0] == '>' ? std::endian::big : std::endian::little);
    };
    const bool machine_size = size == 1 || size == 2 || size == 4 || size == 8;
    if ((kind == 'i' || kind == 'u' || kind == 'b') && machine_size)
        return raw(integer_type(size, kind == 'i'));
    if (kind == 'f' && size == 2) {
        const Rows halves = raw(Type::uint16);
        return transformed(halves, Type::float32, halves->columns(), from_float16);
    }
    if (kind == 'f' && (size == 4 || size == 8))
        return raw(size == 4 ? Type::float32 : Type::float64);
    if (kind == 'U' || kind == 'S') {
        shape.push_back(size);
        return rows_of(from_characters(raw(kind == 'U' ? Type::uint32 : Type::uint8)->all()));
    }
    throw Error("the array holds {}, not real numbers or text",
                code == "|O"            ? "pickled Python objects"
                : code.starts_with('[') ? "records"
                                        : fmt::format("values of NumPy type {}", code));
}

bool is_npy(const ReadRequest& request) {
    return request.file().peek(0, 6) == "\x93NUMPY";
}

AnnotatedArray read_npy(const ReadRequest& request) {
    const store::File& file = request.file();
    const Index length_bytes = file.peek(6, 1) == "\x01" ? 2 : 4;
    const Index length = file.integer_at(8, length_bytes, std::endian::little);
    const Index offset = 8 + length_bytes + length;
    if (offset > file.size()) throw Error("the file is truncated");
    const std::string header = file.peek(8 + length_bytes, length);

    const auto code = unquoted(entry(header, "descr", ",}"));
    Shape shape = parse_shape(entry(header, "shape", ")"));
    if (entry(header, "fortran_order", ",}") != "True")
        return {read_values(request.input, offset, code, shape)};
    std::ranges::reverse(shape);
    return {rows_of(transposed(read_values(request.input, offset, code, shape)->all()))};
}

}  // namespace

const InputFormat npy_input{is_npy, read_npy};

}  // namespace latent::formats
