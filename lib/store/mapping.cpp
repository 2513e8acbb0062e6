#include "store/mapping.hpp"

#include "checkpoint/pack.hpp"

namespace latent::store {
namespace {

/// A part on its way to the first rank. Only the part of row 0 needs the names of its columns.
struct Parcel {
    Parcel() = default;
    Parcel(Index row, const Document& part) : first(row) {
        for (std::size_t i = 0; const Rows& values : {part.data ? part.data->values : nullptr,
                                                      part.embedding, part.embedding_logvar,
                                                      part.probabilities, part.fingerprints.values})
            tables[i++] = values ? values->all() : Array();
        for (const auto& [name, values] : part.rows) rows.emplace_back(name, values->all());
    }

    Document open() const {
        const auto table = [&](int i) {
            return tables[i].size() > 0 ? rows_of(tables[i]) : nullptr;
        };
        Document part{.embedding = table(1),
                      .embedding_logvar = table(2),
                      .probabilities = table(3),
                      .fingerprints = {.values = table(4)}};
        if (table(0)) part.data = {table(0), {}};
        for (const auto& [name, values] : rows) part.rows.add(name, rows_of(values));
        return part;
    }

    void serialize(auto& archive) { archive(first, tables, rows); }

    Index first = 0;
    std::array<Array, 5> tables;
    std::vector<std::pair<std::string, Array>> rows;
};

/// The ranks go in step, with one block each or, once they have run out, none.
void map_rows(const Mapping& mapping, PartWriter write) {
    const auto deliver = [&](Index first, const Document& part) {
        mapping.look(first, part);
        write(first, part);
    };
    const auto collect = [&](std::string own) {
        for (const auto& packed : ranks::gather_on_first(std::move(own))) {
            if (packed.empty()) continue;
            Parcel parcel;
            unpack(packed, parcel);
            deliver(parcel.first, parcel.open());
        }
    };

    Index turns = 0;
    for (int rank = 0; rank < ranks::count(); ++rank)
        turns = std::max(turns, divide_up(own_rows(mapping.source, rank).count, mapping.step));
    for_each_block(mapping.source, own_rows(mapping.source), mapping.step,
                   [&](Index first, const Array& block) {
                       const Document part = mapping.make(first, block);
                       if (ranks::is_root()) deliver(first, part);
                       collect(ranks::is_root() ? "" : pack(Parcel(first, part)));
                       --turns;
                   });
    for (; turns > 0; --turns) collect("");
}

}  // namespace

void write_mapped(const Output& output, const Document& document, const Mapping& mapping) {
    if (!ranks::is_root())
        return map_rows(mapping, [](Index /*first*/, const Document& /*part*/) {});
    write_document(output, document, mapping.source.rows(),
                   [&](PartWriter write) { map_rows(mapping, write); });
}

}  // namespace latent::store
