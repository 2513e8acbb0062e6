#pragma once

#include "checkpoint/journal.hpp"
#include "math/record.hpp"
#include "store/io/output.hpp"

namespace latent::store {

/// A run's journal, and the build, options and inputs that identify the run. As a file it is a
/// document with one stage, of the kind "checkpoint".
struct Checkpoint {
    /// An Error if the file is anything else, or is damaged.
    static Checkpoint read(const std::string& path);
    void write(const Output& output) const;

    std::map<std::string, std::string> identity;
    Journal::Entries entries;
};

}  // namespace latent::store
