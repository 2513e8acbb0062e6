#include "vae/likelihood.hpp"

#include "vae/bernoulli.hpp"
#include "vae/gaussian.hpp"
#include "vae/negative_binomial.hpp"

namespace latent::vae {

std::unique_ptr<Likelihood> load_likelihood(const Record& record, Index width) {
    const auto scaling = Scaling::load(record.group("target_scaling"), width);
    const auto family = record.choice<Family>("likelihood");
    if (family == Family::nb)
        return negative_binomial(width,
                                 {record.number("typical_total"), record.number("size_spread")});
    if (family == Family::bernoulli) return bernoulli(scaling, record.integer("binary") != 0);
    return gaussian(scaling, record.choice<Variance>("variance"),
                    record.numbers("likelihood/variance_floor", {width}));
}

}  // namespace latent::vae
