#pragma once

#include <memory>
#include <optional>

#include "density/latent_spec.hpp"
#include "gmm/model/mixture.hpp"
#include "gmm/model/observations.hpp"
#include "store/document.hpp"

namespace latent::chain {

/// A request for rows [first, first + count) of a sample. A row depends on its number alone.
struct Draw {
    Index seed;
    Index first;
    Index count;
    std::optional<Index> cluster;  ///< or class
    bool noise;  ///< false leaves out the noise that a decoder adds to its expected row
};

/// What is asked about a block of rows.
struct Query {
    Index first = 0;  ///< the number of its first row
    bool reconstruct = false;
    bool impute = false;
    gmm::RowSupervision supervision{};  ///< its pins overrule a mixture
};

/// One fitted step of a model.
class Stage {
public:
    virtual ~Stage() = default;

    virtual const Schema& schema() const = 0;
    /// The width of the embedding that it hands to the next stage; 0 if it ends a model.
    virtual Index embedding_width() const { return 0; }
    /// 0 if it assigns none.
    virtual Index clusters() const { return 0; }

    /// The names of the classes that it predicts, if any.
    virtual Strings classes() const { return {}; }

    /// Sets its per-row results for `block`, and gives how well it explains each row, in nats.
    virtual std::vector<double> apply(const Array& block, const Query& query,
                                      store::Document& results) const = 0;

    /// That of its embedding.
    virtual density::LatentSpec latent_spec() const { return {}; }
    /// The prior of its embedding's normal units, as a diagonal mixture; an Error if it is not one.
    virtual gmm::Mixture prior() const {
        throw Error("the model's prior is neither a Gaussian nor a mixture of them, as this needs");
    }

    /// Draws from its own prior: codes for decode(). May add what it drew to /rows of `results`.
    virtual Array draw(const Draw& request, store::Document& results) const = 0;
    /// The codes that explain rows best, from the `results` that apply() set.
    virtual Array codes(const store::Document& results) const = 0;
    /// From codes to rows of its input; with `request`, noise is added.
    virtual Array decode(const Array& codes, const std::optional<Draw>& request) const = 0;
};

/// What the attribute `kind` of a saved stage stands for.
struct Kind {
    const char* name;
    std::unique_ptr<Stage> (*load)(const Record& record);
    bool is_vae = true;
};

template <class Derived>
std::unique_ptr<Stage> load_as(const Record& record) {
    return std::make_unique<Derived>(record);
}

extern const Kind gmm_kind;
extern const Kind vae_kind;
extern const Kind vade_kind;
extern const Kind zsl_kind;

/// A checksum that stays the same when a stage is migrated, or made safe for --model-only.
std::string identity(const Record& stage);

/// Of any kind.
std::unique_ptr<Stage> load_stage(const Record& record);

/// The names of the kinds that hold a VAE.
Strings vae_kinds();

}  // namespace latent::chain
