#include "vae/inference.hpp"

#include <utility>

#include "math/all_gather.hpp"
#include "parallel/parallel_for.hpp"

namespace latent::vae {
namespace {

/// One thread's working memory.
struct Workspace {
    nn::AlignedMatrix rows;
    nn::Activations encoder;
    nn::Activations decoder;
    Codes codes;
    Matrix<float> draws;
};

void for_each_chunk(Index rows, Callback<void(Index first, Index count, Workspace&)> work) {
    constexpr Index chunk = 128;
    parallel_ranges(rows, chunk, [&](Index start, Index size) {
        thread_local Workspace workspace;
        for (Index first = start; first < start + size; first += chunk)
            work(first, std::min(chunk, start + size - first), workspace);
    });
}

void reconstruct(const Model& model, MatrixView<const float> target, Workspace& workspace,
                 std::span<double> out) {
    const Codes& codes = workspace.codes;
    const double log_jacobian = model.likelihood->log_jacobian();
    workspace.draws = codes.sample;
    for (Index i = 0; i < target.rows; ++i) {
        out[i] = log_jacobian;
        for (const Index j : model.posterior.normal_units()) {
            workspace.draws(i, j) = 2 * codes.mean(i, j) - codes.sample(i, j);
        }
    }
    std::vector<float> losses(target.rows);
    for (const auto draws : {codes.sample.view(), std::as_const(workspace.draws).view()}) {
        const auto output =
            model.decoder.forward(model.parameters, draws, workspace.decoder, Precision::float32);
        model.likelihood->evaluate(model.parameters, output, target, losses, 0, {});
        for (Index i = 0; i < target.rows; ++i) out[i] -= losses[i] / 2;
    }
}

}  // namespace

double Encoding::elbo(const density::LatentSpec& latent_spec, Index row) const {
    double total = reconstruction[row];
    for (Index j = 0; j < mean.columns(); ++j)
        total -= latent_spec.standard_kl(j, mean(row, j), log_variance(row, j));
    return total;
}

Encoding encode(const Model& model, const Array& rows, bool with_reconstruction) {
    const Index units = model.posterior.units();
    Encoding result{{rows.rows(), units},
                    {rows.rows(), units},
                    std::vector<double>(with_reconstruction ? rows.rows() : 0)};
    for_each_chunk(rows.rows(), [&](Index first, Index count, Workspace& workspace) {
        const auto values = workspace.rows.reshape(count, rows.columns());
        model.input_scaling.apply(rows, first, values);
        const auto head =
            model.encoder.forward(model.parameters, values, workspace.encoder, Precision::float32);
        rows.read(first, values);
        workspace.codes.reshape(count, units);
        for (Index i = 0; i < count; ++i) {
            model.posterior.forward(
                head.row(i), Random(0, "elbo", 0, static_cast<Index>(row_hash(values.row(i)))),
                workspace.codes, i);
            model.posterior.harden(workspace.codes.sample.row(i));
        }
        std::ranges::copy(workspace.codes.mean.values(), &result.mean(first, 0));
        std::ranges::copy(workspace.codes.log_variance.values(), &result.log_variance(first, 0));
        if (!with_reconstruction) return;
        model.likelihood->scaling.apply(rows, first, values, false);
        reconstruct(model, values, workspace, std::span(result.reconstruction).subspan(first));
    });
    return result;
}

Encoding encode(const Model& model, const RowSource& rows) {
    const IndexRange own = own_rows(rows);
    Encoding result{{own.count, model.posterior.units()}, {own.count, model.posterior.units()}, {}};
    for_each_own_block(rows, [&](Index first, const Array& block) {
        const Encoding part = encode(model, block, false);
        std::ranges::copy(part.mean.values(), &result.mean(first - own.first, 0));
        std::ranges::copy(part.log_variance.values(), &result.log_variance(first - own.first, 0));
    });
    return {all_gather(std::move(result.mean)), all_gather(std::move(result.log_variance)), {}};
}

Matrix<double> decode(const Model& model, const Array& codes, const std::optional<Noise>& noise) {
    Matrix<double> result(codes.rows(), model.schema.width());
    for_each_chunk(codes.rows(), [&](Index first, Index count, Workspace& workspace) {
        workspace.draws.reshape(count, codes.columns());
        codes.read(first, workspace.draws.view());
        const auto output = model.decoder.forward(model.parameters, workspace.draws,
                                                  workspace.decoder, Precision::float32);
        const auto scaled = workspace.rows.reshape(count, result.columns());
        for (Index i = 0; i < count; ++i) {
            std::optional<Random> random;
            if (noise) random.emplace(noise->seed, noise->purpose, 0, noise->first + first + i);
            model.likelihood->generate(model.parameters, output.row(i), random ? &*random : nullptr,
                                       scaled.row(i));
        }
        model.likelihood->scaling.undo(scaled, result.view().row_range(first, count));
    });
    return result;
}

}  // namespace latent::vae
