#include "formats/read/matlab/file.hpp"

#include "formats/input_format.hpp"

namespace latent::formats {
namespace matlab {
namespace {

/// Version 4 has no signature. It starts with five integers: a type whose thousands tell the byte
/// order, the rows, the columns, whether it is complex, and the length of the name that follows.
bool starts_like_version_4(const store::File& file, std::endian order) {
    const auto integer = [&](Index at) { return file.integer_at(4 * at, 4, order); };
    const std::string start = file.peek(0, 128);
    if (start.size() < 22) return false;
    const Index type = integer(0) - (order == std::endian::big ? 1000 : 0);
    return type >= 0 && type <= 52 && type % 10 <= 2 && integer(3) <= 1 && integer(4) > 1 &&
           static_cast<Index>(start.find('\0', 20)) == 19 + integer(4);
}

/// Later headers end in a number, 0x100 for version 5 and 0x200 for 7.3, and in "MI" as a number.
bool has_version(const store::File& file, char high_byte) {
    const std::string end = file.peek(124, 4);
    return end == std::string{'\0', high_byte, 'I', 'M'} ||
           end == std::string{high_byte, '\0', 'M', 'I'};
}

/// "3 x 5 double"
std::string describe_variable(const Variable& variable) {
    return variable.shape.empty() ? variable.kind : describe(variable.shape) + ' ' + variable.kind;
}

std::string describe_variables(const Variables& variables) {
    constexpr std::size_t most = 40;
    Strings entries;
    for (const auto& variable : std::span(variables).first(std::min(most, variables.size())))
        entries.push_back(fmt::format("{} ({})", variable.name, describe_variable(variable)));
    if (variables.size() > most) entries.emplace_back("...");
    return entries.empty() ? "no variables" : join(entries, ", ");
}

/// The variable that FILE:ARRAY names, or else the only array of numbers.
AnnotatedArray read_mat(const ReadRequest& request) {
    const File file(request.input);
    std::string name = replace_all(request.array(), "/", ".");
    if (name.starts_with('.')) name.erase(0, 1);
    if (name.empty()) {
        name = file.only_table();
        request.note_others(name, file.names());
    }
    return {file.read(name)};
}

}  // namespace

bool is_mat(const store::File& file) {
    return has_version(file, 1) || has_version(file, 2) ||
           file.peek(0, 19) == "MATLAB 5.0 MAT-file" ||
           starts_like_version_4(file, std::endian::little) ||
           starts_like_version_4(file, std::endian::big);
}

// matio never sees HDF5, as it would follow links to other files.
File::File(const store::Input& input)
    : variables_(has_version(*input.file(), 2) ? hdf5_variables(input) : classic_variables(input)) {
}

Strings File::names() const {
    Strings all;
    for (const auto& variable : variables_) all.push_back(variable.name);
    return all;
}

Rows File::read(const std::string& name) const {
    const auto found = std::ranges::find(variables_, name, &Variable::name);
    if (found == variables_.end())
        throw Error("there is no array {}; it holds {}", in_quotes(name),
                    describe_variables(variables_));
    if (std::ranges::count(variables_, name, &Variable::name) > 1)
        throw Error("it holds {} more than once; to stack files, name them all to latent-import",
                    in_quotes(name));
    if (element_count(found->shape) == 0)
        throw Error("{} is empty: {}", in_quotes(name), describe_variable(*found));
    if (Rows values = found->read ? found->read() : nullptr) return values;
    throw Error("{} is of the kind {}, not real numbers; {}", in_quotes(name),
                describe_variable(*found),
                found->kind == "struct" ? fmt::format("name a field as FILE:{}.FIELD", name)
                : found->kind == "char" ? "to use it as labels, save cellstr() of it"
                                        : "save it from MATLAB as a real matrix");
}

std::string File::only_table() const {
    Strings tables;
    for (const auto& variable : variables_) {
        if (variable.is_table()) tables.push_back(variable.name);
    }
    // A field of a struct must be named, even if it is the only table.
    if (tables.size() == 1 && tables[0].find('.') == std::string::npos) return tables[0];
    if (tables.empty())
        throw Error("it holds no table of real numbers, but {}; save one from MATLAB as a matrix",
                    describe_variables(variables_));
    throw Error("it holds several arrays; name one of real numbers as FILE:ARRAY: {}",
                describe_variables(variables_));
}

}  // namespace matlab

const InputFormat matlab_input{
    .matches = [](const ReadRequest& request) { return matlab::is_mat(request.file()); },
    .read = matlab::read_mat,
    .has_named_arrays = true};

}  // namespace latent::formats
