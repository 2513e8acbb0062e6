#include "store/layout.hpp"

#include <fcntl.h>

#include "store/io/input.hpp"
#include "support.hpp"

namespace latent::test {

TEST_CASE("a record comes back from a file whole") {
    const Record record{{{"count", Index{-3}}, {"a/b/rate", 0.1}, {"word", "größe"}},
                        {{"a/matrix", Array::of(normal_matrix<float>(3, 4, 0).view())},
                         {"names", Array::of(Strings{"", "中文"})},
                         {"nothing", Array::of(std::vector<double>())}}};
    const Record back = through_file(record);
    CHECK(back.values == record.values);
    CHECK(distance(back.array("a/matrix", {3, 4}), record.arrays.at("a/matrix")) == 0);
    CHECK(back.array("names", {2}).to_vector<std::string>() == Strings{"", "中文"});
    CHECK(back.checksum() == record.checksum());
    CHECK(fails_with("is 3 x 4 but must be N x 5", [&] {
        back.array("a/matrix", {Record::any, 5});
    }));
}

TEST_CASE("annotations keep their order and any name") {
    const Strings awkward{"z", "km/h", ".", "a%2Fb", "a/b", "größe"};
    store::Document document;
    for (const auto& name : awkward) document.rows.add(name, rows_of(Array::of(Strings{name})));
    const Scratch file;
    write_document(store::Output(file.path(), store::Content::binary, {}), document);
    const auto back = store::read_document(store::hdf5::Node::open(file.path()), "test");
    CHECK(back.rows.names() == awkward);
    for (const auto& entry : back.rows)
        CHECK(entry.values->all().as<std::string>()[0] == entry.name);
}

TEST_CASE("an output that fails half way leaves the old file") {
    const Scratch file("old");
    const store::Output output(file.path(), store::Content::text, {});
    CHECK(fails_with("half way", [&] {
        output.write([](const std::string& path) {
            store::File(path, O_WRONLY).write("new");
            throw Error("half way");
        });
    }));
    CHECK(store::File(file.path(), O_RDONLY).peek(0, 10) == "old");
}

TEST_CASE("FILE:ARRAY is cut where a file exists") {
    const Scratch file;
    const store::Location location(file.path() + ":/a:b");
    CHECK(location.file == file.path());
    CHECK(location.array == "/a:b");
    CHECK(store::Location("-:x").is_standard_input());
    CHECK(store::Location("no such:file").array.empty());
}

}  // namespace latent::test
