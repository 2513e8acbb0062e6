#pragma once

#include <algorithm>

#include "base/text.hpp"

namespace latent::density {

/// How the latent units make up variables, and those make up groups.
///
/// A normal variable is one unit. A categorical one is a group by itself, with a unit for each
/// choice, which holds its probability and log-probability in place of a mean and a log-variance.
struct LatentSpec {
    struct Group {
        bool operator==(const Group&) const = default;

        bool categorical;
        Index size;  ///< in units
    };
    struct Variable {
        Index width() const { return std::max<Index>(choices, 1); }
        /// "z3", or "z11-z20".
        std::string name() const;

        Index first;    ///< unit
        Index choices;  ///< 0 if it is normal
        Index group;
    };

    LatentSpec() = default;
    explicit LatentSpec(std::vector<Group> all_groups);
    /// Each unit is a normal group of its own.
    static LatentSpec independent(Index units);

    /// From a list such as "4,normal:10,categorical:10". A bare number stands for that many groups
    /// of one unit, or with `bare_is_size` for one group of that many. Errors say what it must be.
    static LatentSpec parse(std::string_view text, bool bare_is_size = false);
    std::string text() const;

    Index units() const { return std::ssize(choices); }
    std::vector<Variable> categoricals() const;
    /// Whether a group has several variables.
    bool is_compound(Index group) const {
        return !groups[group].categorical && groups[group].size > 1;
    }

    /// A unit's term of KL(q ‖ p), where p is N(0, 1), or uniform over the choices.
    float standard_kl(Index unit, float mean, float log_variance) const;

    std::vector<Group> groups;
    std::vector<Variable> variables;
    std::vector<Index> choices;  ///< for each unit, its variable's number of choices
};

}  // namespace latent::density
