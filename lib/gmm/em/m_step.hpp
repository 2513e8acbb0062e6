#pragma once

#include "gmm/em/e_step.hpp"
#include "gmm/em/variance_floor.hpp"

namespace latent::gmm {

/// A mixture that obeys its model and the floor.
struct Update {
    Index raised() const { return std::ranges::count(contacts, true, &Contact::raised); }
    void serialize(auto& archive) { archive(mixture, contacts, reseeded); }

    Mixture mixture;
    std::vector<Contact> contacts;  ///< for each component
    Index reseeded = 0;  ///< components that had lost their rows, and took half of another
};

/// The nearest mixture to `unruly` that does.
Update conform(Mixture unruly, const Mixture& previous, const Floor& floor, Type arithmetic);

/// The M-step: the likeliest that does, given the pass that `previous` made.
Update update(const Pass& pass, const Mixture& previous, const Floor& floor, Type arithmetic);

}  // namespace latent::gmm
