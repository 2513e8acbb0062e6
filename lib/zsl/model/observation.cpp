#include "zsl/model/observation.hpp"

#include "checkpoint/scope.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {

void observe_rows(const vae::Model& model, const RowSource& rows, std::span<const Index> labels,
                  ClassStatistics& statistics) {
    const Index classes = std::ssize(statistics.count);
    statistics = checkpointed("evidence", [&] {
        ClassStatistics part(classes, statistics.units());
        for_each_own_block(rows, [&](Index first, const Array& block) {
            const auto codes = vae::encode(model, block, false).mean;
            for (Index i = 0; i < codes.rows(); ++i) part.observe(labels[first + i], codes.row(i));
        });
        ClassStatistics total = statistics;
        for (const auto& packed : ranks::gather(pack(part))) {
            unpack(packed, part);
            for (Index c = 0; c < classes; ++c) total.add(c, part, c, 1);
        }
        return total;
    });
}

}  // namespace latent::zsl
