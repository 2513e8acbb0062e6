#pragma once

#include <memory>
#include <optional>

#include "math/random.hpp"
#include "nn/gradient.hpp"
#include "preprocess/scaling.hpp"

namespace latent::vae {

/// Where a Gaussian's variance comes from: one learnt for each column, or the decoder.
enum class Variance { column, row };
inline Strings names(Variance /*tag*/) {
    return {"column", "row"};
}

/// p(x|z), given the decoder's output for z. It works in the units of its own scaling.
class Likelihood {
public:
    explicit Likelihood(Scaling target_scaling) : scaling(std::move(target_scaling)) {}
    virtual ~Likelihood() = default;

    Index width() const { return std::ssize(scaling.centre); }
    /// The width of the decoder's output.
    virtual Index outputs() const = 0;
    /// The width of a row of gradients: the outputs, then whatever add_gradient() needs.
    virtual Index gradients() const { return outputs(); }

    /// Adds any parameters of its own.
    virtual void declare(nn::Parameters& /*parameters*/) {}
    /// Starts those, and the decoder's last bias, as the best guess that ignores z.
    virtual void initialise(nn::Parameters& parameters, std::span<float> bias,
                            const Summary& summary) const = 0;

    /// −log p(x|z) for each row; and, unless `gradient` is empty, `weight` times its gradient.
    void evaluate(const nn::Parameters& parameters, MatrixView<const float> output,
                  MatrixView<const float> target, std::span<float> losses, float weight,
                  MatrixView<float> gradient) const;
    virtual void add_gradient(MatrixView<const float> /*rows*/, nn::Gradient& /*gradient*/) const {}

    /// The expected row, or with `noise` a drawn one.
    virtual void generate(const nn::Parameters& parameters, std::span<const float> output,
                          Random* noise, std::span<float> row) const = 0;

    /// What turns a log density in scaled units into one in the data's own.
    virtual double log_jacobian() const { return 0; }
    /// Refuses rows, from row `first` of their table on, that it cannot describe.
    virtual void check(const Array& /*block*/, Index /*first*/, const Schema& /*schema*/) const {}

    /// Its settings, with its family under "likelihood".
    virtual void save(Record& record) const = 0;

    const Scaling scaling;

private:
    /// evaluate() for one row. `gradient` may be null.
    virtual float loss(const nn::Parameters& parameters, std::span<const float> output,
                       std::span<const float> target, float weight, float* gradient) const = 0;
};

struct DesignOptions;

/// A kind of likelihood: all that the library and the manual know of it.
struct Family {
    /// Why it suits a table.
    struct Reason {
        std::string values;  ///< what they are
        std::string advice{};
    };
    struct Design {
        std::unique_ptr<Likelihood> likelihood;
        Scaling input_scaling;  ///< the encoder's
    };

    const char* name;
    const char* description;    ///< for the manual
    bool has_variance = false;  ///< whether --variance applies

    /// The tables for which it is the default, if any: in a few words, by the rule as the manual
    /// states it, and by that rule itself.
    const char* default_for = nullptr;
    const char* rule = nullptr;
    std::optional<Reason> (*suits)(const Table& table, const Summary& summary) = nullptr;

    Design (*design)(const Table& table, const Summary& summary, const DesignOptions& options);
    std::unique_ptr<Likelihood> (*load)(const Record& record, const Scaling& scaling);
};

extern const Family bernoulli_family;
extern const Family gaussian_family;
extern const Family negative_binomial_family;

/// All of them. A table gets the first that suits it, and the last suits any.
std::span<const Family* const> families();

/// A family as options and files give it: a position among the sorted names.
enum class FamilyName {};
Strings names(FamilyName tag);
const Family& family_named(FamilyName name);

/// A Gaussian with a variance for each column, which is at least `floor` in scaled units.
std::unique_ptr<Likelihood> gaussian(const Scaling& scaling, const std::vector<double>& floor);

/// A value that a likelihood cannot describe.
struct Misfit {
    double value;
    std::string text;  ///< row 3, column "price" is -1
};

/// The first value that `is_unfit`, in a block that starts at row `first` of its table.
template <class Predicate>
std::optional<Misfit> find_misfit(const Array& block, Index first, const Schema& schema,
                                  const Predicate& is_unfit) {
    std::optional<Misfit> misfit;
    block.visit_numbers([&]<class T>(MatrixView<T> values) {
        const auto all = block.as<T>();
        const auto bad = std::ranges::find_if(all, is_unfit);
        if (bad == all.end()) return;
        const Index at = bad - all.begin();
        misfit = {static_cast<double>(*bad),
                  fmt::format("row {}, {} is {}", first + at / values.columns + 1,
                              schema.describe_column(at % values.columns), +*bad)};
    });
    return misfit;
}

}  // namespace latent::vae
