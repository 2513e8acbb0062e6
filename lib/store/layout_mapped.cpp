#include "checkpoint/pack.hpp"
#include "store/layout.hpp"

namespace latent::store {
namespace {

/// A part as it is sent to the root. Only that of row 0, the root's own, needs column names.
struct PartMessage {
    PartMessage() = default;
    PartMessage(Index row, const Document& part) : first(row) {
        for (std::size_t i = 0; const Rows& values : {part.data ? part.data->values : nullptr,
                                                      part.embedding, part.embedding_logvar,
                                                      part.probabilities, part.fingerprints.values})
            tables[i++] = values ? values->all() : Array();
        for (const auto& [name, values] : part.rows) rows.emplace_back(name, values->all());
    }

    Document to_document() const {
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

}  // namespace

// The ranks work in rounds. Each sends one block a round, or nothing once it has run out.
void write_mapped(const Output& output, const Document& document, const RowSource& source,
                  Index step, Callback<Document(Index first, const Array& block)> make,
                  PartWriter inspect) {
    Index rounds = 0;
    for (int rank = 0; rank < ranks::count(); ++rank)
        rounds = std::max(rounds, divide_up(own_rows(source, rank).count, step));
    const auto produce = [&](PartWriter write) {
        const auto write_part = [&](Index first, const Document& part) {
            inspect(first, part);
            write(first, part);
        };
        const auto end_round = [&](std::string own) {
            for (const auto& packed : ranks::gather_on_root(std::move(own))) {
                if (packed.empty()) continue;
                PartMessage message;
                unpack(packed, message);
                write_part(message.first, message.to_document());
            }
            --rounds;
        };
        for_each_block(source, own_rows(source), step, [&](Index first, const Array& block) {
            const Document part = make(first, block);
            if (ranks::is_root()) write_part(first, part);
            end_round(ranks::is_root() ? "" : pack(PartMessage(first, part)));
        });
        while (rounds > 0) end_round("");
    };
    if (!ranks::is_root()) return produce([](Index /*first*/, const Document& /*part*/) {});
    write_document(output, document, source.rows(), produce);
}

}  // namespace latent::store
