#include "store/checkpoint.hpp"

#include <fcntl.h>

#include "store/layout.hpp"

namespace latent::store {

Checkpoint Checkpoint::read(const std::string& path) {
    std::vector<Record> stages;
    if (hdf5::is_hdf5(File(path, O_RDONLY))) {
        try {
            const auto root = hdf5::Node::open(path);
            if (is_document(root)) stages = read_document(root, path).stages;
        } catch (const Error&) {
            throw Error("it is truncated or damaged; delete it to start afresh");
        }
    }
    if (stages.size() != 1 || stages[0].text("kind") != "checkpoint")
        throw Error("it is not a checkpoint");

    Record& stage = stages[0];
    stage.values.erase("kind");
    Checkpoint checkpoint;
    for (const auto& entry : stage.values)
        checkpoint.identity[entry.first] = stage.text(entry.first);

    const auto keys = stage.array("keys", {Record::any}).to_vector<std::string>();
    const auto sizes = stage.array("sizes", {std::ssize(keys)}).to_vector<std::size_t>();
    const auto bytes = stage.array("bytes", {Record::any}).bytes();
    std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    for (std::size_t i = 0; i < keys.size(); rest = rest.substr(sizes[i++]))
        checkpoint.entries[keys[i]] = std::make_shared<std::string>(rest.substr(0, sizes[i]));
    return checkpoint;
}

void Checkpoint::write(const Output& output) const {
    Strings keys;
    std::vector<Index> sizes;
    Index total = 0;
    for (const auto& [key, entry] : entries) {
        keys.push_back(key);
        total += sizes.emplace_back(std::ssize(*entry));
    }
    const Array bytes(Type::uint8, {total});
    for (auto next = bytes.as<std::uint8_t>().begin(); const auto& entry : entries)
        next = std::ranges::copy(*entry.second, next).out;

    Record stage{{identity.begin(), identity.end()}, {}};
    stage.values["kind"] = "checkpoint";
    stage.arrays = {{"keys", Array::of(keys)}, {"sizes", Array::of(sizes)}, {"bytes", bytes}};
    Schema().save(stage);
    write_document(output, {.stages = {stage}});
}

}  // namespace latent::store
