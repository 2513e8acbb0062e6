#include "vae/inference.hpp"

#include <utility>

#include "image/binarization.hpp"
#include "math/all_gather.hpp"
#include "parallel/parallel_for.hpp"
#include "preprocess/row_hashes.hpp"

namespace latent::vae {
namespace {

/// One thread's working memory.
struct Workspace {
    Minibatch batch;
    nn::Activations encoder;
    Decoder::Activations decoder;
    Codes codes;
    Matrix<float> draws;
    Matrix<float> unscaled;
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
        out[i] = workspace.batch.log_jacobians[i];
        for (const Index j : model.posterior.normal_units())
            workspace.draws(i, j) = 2 * codes.mean(i, j) - codes.sample(i, j);
    }
    for (const auto z : {codes.sample.view(), std::as_const(workspace.draws).view()}) {
        const auto decoded =
            decoder.forward(model.parameters, z, workspace.batch.design, workspace.decoder);
        for (Index i = 0; i < z.rows; ++i)
            out[i] -= decoder.loss(model.parameters, workspace.batch, i, decoded.row(i)) / 2;
    }
}

void adjust_for_depth(const Model& model, Workspace& workspace, std::span<double> out) {
    const Decoder& decoder = model.decoder.value();
    const auto decoded = decoder.forward(model.parameters, workspace.codes.mean,
                                         workspace.batch.design, workspace.decoder);
    for (Index i = 0; i < decoded.rows; ++i)
        out[i] = decoder.likelihoods[0]->depth_adjusted(model.parameters, workspace.batch, i,
                                                        decoded.row(i));
}

}  // namespace

double Encoded::elbo(const density::LatentSpec& latent_spec, Index row) const {
    double total = reconstruction[row];
    for (Index j = 0; j < mean.columns(); ++j)
        total -= latent_spec.standard_kl(j, mean(row, j), log_variance(row, j));
    return total;
}

Encoded encode(const Model& model, const Array& rows, bool with_reconstruction) {
    const Index units = model.posterior.units();
    Encoded result{{rows.rows(), units},
                   {rows.rows(), units},
                   std::vector<double>(with_reconstruction ? rows.rows() : 0)};
    // The anomaly scale of a model without the columns' shares is one of plain ELBOs.
    if (with_reconstruction && !model.preprocessing.scaling.library_size.shares.empty())
        result.depth_adjusted.resize(rows.rows());
    for_each_chunk(rows.rows(), [&](Index first, Index count, Workspace& workspace) {
        workspace.batch.reshape(count, model.widths());
        model.preprocessing.apply(rows, first, workspace.batch.inputs);
        const auto encoded = model.encoder.forward(model.parameters, workspace.batch.inputs,
                                                   workspace.encoder, Precision::float32);
        workspace.unscaled.reshape(count, rows.columns());
        const auto values = workspace.unscaled.view();
        rows.read(first, values);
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
        model.read_targets(rows, first, workspace.batch, {0, count}, false);
        expect_log_likelihood(model, workspace, std::span(result.reconstruction).subspan(first));
        if (!result.depth_adjusted.empty())
            adjust_for_depth(model, workspace, std::span(result.depth_adjusted).subspan(first));
    });
    return result;
}

Encoded encode(const Model& model, const RowSource& source, std::span<const Index> rows,
               bool with_reconstruction) {
    constexpr Index fewest_rows = 1024;  // a chunk for each of eight threads
    const Index step = std::max(block_rows(source.columns()), fewest_rows);
    const Index count = std::ssize(rows);
    Encoded result{{count, model.posterior.units()}, {count, model.posterior.units()}, {}};
    for (Index first = 0; first < count; first += step) {
        const Array block = gathered(source, rows.subspan(first, std::min(step, count - first)));
        const Encoded part = encode(model, block, with_reconstruction);
        std::ranges::copy(part.mean.values(), &result.mean(first, 0));
        std::ranges::copy(part.log_variance.values(), &result.log_variance(first, 0));
        std::ranges::copy(part.reconstruction, std::back_inserter(result.reconstruction));
    }
    return result;
}

Encoded encode(const Model& model, const RowSource& rows) {
    const IndexRange own = own_rows(rows);
    Encoded result{{own.count, model.posterior.units()}, {own.count, model.posterior.units()}, {}};
    for_each_own_block(rows, [&](Index first, const Array& block) {
        const Encoded part = encode(model, block, false);
        std::ranges::copy(part.mean.values(), &result.mean(first - own.first, 0));
        std::ranges::copy(part.log_variance.values(), &result.log_variance(first - own.first, 0));
    });
    return {all_gather(std::move(result.mean)), all_gather(std::move(result.log_variance)), {}};
}

Rows as_modelled(const Model& model, const Rows& rows, Index seed) {
    return model.binarizes ? binarized(rows, model.schema().width(), model.white(), seed) : rows;
}

Matrix<double> decode(const Model& model, const Array& codes, MatrixView<const float> design,
                      const std::optional<Noise>& noise) {
    const Decoder& decoder = model.decoder.value();
    Matrix<double> result(codes.rows(), decoder.target_width());
    for_each_chunk(codes.rows(), [&](Index first, Index count, Workspace& workspace) {
        workspace.draws.reshape(count, codes.columns());
        codes.read(first, workspace.draws.view());
        zero_missing(workspace.draws.values());  // of empty rows
        workspace.batch.reshape(count, model.widths());
        for (Index i = 0; i < count; ++i)
            model.covariates().expand(design.row(design.rows == 1 ? 0 : first + i),
                                      workspace.batch.design.row(i));
        const auto decoded = decoder.forward(model.parameters, workspace.draws,
                                             workspace.batch.design, workspace.decoder);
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
    const auto& encoding = model.preprocessing.encoding;
    if (!encoding.is_identity()) result = encoding.decode(result);
    for (Index i = 0; noise && i < result.rows(); ++i) {
        for (Index j = 0; const Support& column : model.support) {
            result(i, j) = column.nearest(result(i, j));
            ++j;
        }
    }
    return result;
}

}  // namespace latent::vae
