#include "zsl/model/observation.hpp"

#include "checkpoint/scope.hpp"
#include "vae/inference.hpp"

namespace latent::zsl {

void observe_rows(const vae::Model& model, const RowSource& rows, std::span<const Index> labels,
                  Evidence& evidence) {
    const Index classes = std::ssize(evidence.count);
    evidence = job::once("evidence", [&] {
        Evidence part(classes, evidence.units());
        for_each_own_block(rows, [&](Index first, const Array& block) {
            const auto codes = vae::encode(model, block, false).mean;
            for (Index i = 0; i < codes.rows(); ++i) part.observe(labels[first + i], codes.row(i));
        });
        Evidence total = evidence;
        for (const auto& packed : ranks::gather(job::pack(part))) {
            job::unpack(packed, part);
            for (Index c = 0; c < classes; ++c) total.add(c, part, c, 1);
        }
        return total;
    });
}

}  // namespace latent::zsl
