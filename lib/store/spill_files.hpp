#pragma once

#include <map>

#include "store/document.hpp"
#include "store/io/file.hpp"

namespace latent::store {

/// Allows any number of inputs at once. Rows that are read on demand keep their file open, which
/// takes descriptors and, for HDF5, memory. Once many files are open, this spills the rows of
/// further inputs to shared temporary files, so that their own can close. Large inputs are spilled
/// only if descriptors run short.
class SpillFiles {
public:
    void spill_if_needed(Document& document);
    void spill_if_needed(Rows& rows);

private:
    Rows copy(const Rows& rows);
    Rows copy_sparse(const RowSource& rows);
    /// The three arrays of a sparse matrix grow side by side, so each has a file.
    const std::shared_ptr<const File>& file(const std::string& array);

    std::map<std::string, std::shared_ptr<const File>> files_;
};

}  // namespace latent::store
