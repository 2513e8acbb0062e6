/// Any bytes are either read to the last row or refused by an Error.

#include "formats/read/read.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zip.h>

#include "base/memory_budget.hpp"
#include "formats/read/fcs/data_set.hpp"
#include "store/hdf5/hdf5.hpp"

namespace {

using namespace latent;

/// HDF5, zip, MATLAB files and images are parsed by other libraries.
bool is_left_to_a_library(const store::File& file) {
    const std::string start = file.peek(0, 8);
    return store::hdf5::is_hdf5(file) ||
           std::ranges::any_of(Strings{"PK", "MATLAB", "\x89PNG", "\xff\xd8"},
                               [&](const std::string& mark) { return start.starts_with(mark); });
}

/// No mutation would get past the checksums of a zip archive. So an input that starts with
/// <workbook> has the XML parts of one, between form feeds, and they are packed here.
void write_workbook(std::string_view parts, const store::File& file) {
    const auto related = [](std::string_view type) {
        return fmt::format("<Relationship Id='{0}' Type='/{0}' Target='{0}'/>", type);
    };
    Strings contents{
        "<Relationship Type='/officeDocument' Target='xl/workbook.xml'/>",
        "<a>" + related("worksheet") + related("styles") + related("sharedStrings") + "</a>"};
    std::ranges::copy(split(parts, '\f'), std::back_inserter(contents));
    const Strings names{"_rels/.rels",     "xl/_rels/workbook.xml.rels",
                        "xl/workbook.xml", "xl/worksheet",
                        "xl/styles",       "xl/sharedStrings"};
    contents.resize(names.size(), "<a/>");

    const auto path = store::temporary_directory() / fmt::format("fuzz-read-{}.xlsx", getpid());
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (std::size_t i = 0; i < names.size(); ++i) {
        zip_file_add(archive, names[i].c_str(),
                     zip_source_buffer(archive, contents[i].data(), contents[i].size(), 0), 0);
    }
    zip_close(archive);
    store::File(path, O_RDONLY).copy_to([&](std::string_view chunk) { file.write(chunk); });
    std::filesystem::remove(path);
}

/// A few bytes can rightly declare a huge sparse matrix, which would only take long.
void read_all(const Rows& values) {
    if (!values || element_count(values->shape()) > 1 << 22) return;
    for_each_block(*values, [](Index /*first*/, const Array& /*block*/) {});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    static const auto path = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
    const store::File file(path, O_RDWR | O_TRUNC);
    if (const std::string_view input(bytes, size); input.starts_with("<workbook>")) {
        write_workbook(input, file);
    } else {
        file.write(input);
        if (is_left_to_a_library(file)) return 0;
    }

    set_memory_budget(256e6);
    try {
        Progress silent;
        const bool compensate = size % 2 == 1 && formats::fcs::has_header(file, 0);
        const auto document =
            formats::read(path, {.transpose = size % 4 == 0, .compensate = compensate}, silent);
        if (document.data) read_all(document.data->values);
        for (const auto& entry : document.rows) read_all(entry.values);
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
