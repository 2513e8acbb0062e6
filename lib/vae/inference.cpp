#include "vae/inference.hpp"

#include <utility>

#include "math/all_gather.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/row_hashes.hpp"

namespace latent::vae {
namespace {

/// One thread's working memory.
struct Workspace {
    Minibatch batch;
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

/// E log p(x|z), from the sample in the workspace and its antithetic partner.
void expect_log_likelihood(const Model& model, Workspace& workspace, std::span<double> out) {
    const Decoder& decoder = model.decoder.value();
    const Codes& codes = workspace.codes;
    workspace.draws = codes.sample;
    for (Index i = 0; i < codes.sample.rows(); ++i) {
        out[i] = decoder.log_jacobian;
        for (const Index j : model.posterior.normal_units())
            workspace.draws(i, j) = 2 * codes.mean(i, j) - codes.sample(i, j);
    }
    for (const auto z : {codes.sample.view(), std::as_const(workspace.draws).view()}) {
        const auto decoded =
            decoder.network.forward(model.parameters, z, workspace.decoder, Precision::float32);
        for (Index i = 0; i < z.rows; ++i)
            out[i] -= decoder.loss(model.parameters, workspace.batch, i, decoded.row(i)) / 2;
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
        workspace.batch.reshape(count, rows.columns());
        const auto values = workspace.batch.inputs;
        model.input_scaling.apply(rows, first, values);
        const auto encoded =
            model.encoder.forward(model.parameters, values, workspace.encoder, Precision::float32);
        rows.read(first, values);  // unscaled, for the hash
        workspace.codes.reshape(count, units);
        for (Index i = 0; i < count; ++i) {
            model.posterior.forward(
                encoded.row(i), Random(0, "elbo", 0, static_cast<Index>(row_hash(values.row(i)))),
                workspace.codes, i);
            model.posterior.make_one_hot(workspace.codes.sample.row(i));
        }
        std::ranges::copy(workspace.codes.mean.values(), &result.mean(first, 0));
        std::ranges::copy(workspace.codes.log_variance.values(), &result.log_variance(first, 0));
        if (!with_reconstruction) return;
        model.decoder->read_targets(rows, first, workspace.batch, {0, count}, false);
        expect_log_likelihood(model, workspace, std::span(result.reconstruction).subspan(first));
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
    const Decoder& decoder = model.decoder.value();
    Matrix<double> result(codes.rows(), model.schema.width());
    for_each_chunk(codes.rows(), [&](Index first, Index count, Workspace& workspace) {
        workspace.draws.reshape(count, codes.columns());
        codes.read(first, workspace.draws.view());
        const auto decoded = decoder.network.forward(model.parameters, workspace.draws,
                                                     workspace.decoder, Precision::float32);
        workspace.batch.reshape(count, result.columns());
        const auto scaled = workspace.batch.targets;
        for (Index i = 0; i < count; ++i) {
            std::optional<Random> random;
            if (noise) random.emplace(noise->seed, noise->purpose, 0, noise->first + first + i);
            for (const auto& each : decoder.likelihoods)
                each->generate(model.parameters,
                               decoded.row(i).subspan(each->outputs.first, each->outputs.count),
                               random ? &*random : nullptr,
                               scaled.row(i).subspan(each->columns.first, each->width()));
        }
        decoder.target_scaling.undo(scaled, result.view().row_range(first, count));
    });
    return result;
}

}  // namespace latent::vae
