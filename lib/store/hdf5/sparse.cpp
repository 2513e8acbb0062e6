#include "store/hdf5/sparse.hpp"

#include <limits>
#include <numeric>

#include "table/views.hpp"

namespace latent::store {
namespace {

class SparseRows : public RowSource {
public:
    /// `kept` are the columns to give, of the `width` that are stored; none for all.
    SparseRows(SparseParts parts, std::string label, Index rows, Index width,
               std::vector<Index> kept = {})
        : RowSource(parts.data->type(), {rows, kept.empty() ? width : std::ssize(kept)}),
          parts_(std::move(parts)),
          width_(width),
          kept_(std::move(kept)),
          targets_(kept_.empty() ? 0 : width, -1),
          label_(std::move(label)) {
        for (Index j = 0; j < std::ssize(kept_); ++j) targets_[kept_[j]] = j;
    }

    Array block(Index first, Index count) const override {
        const SparseBlock stored = stored_block(first, count);
        Array result(type(), {count, columns()});
        stored.values.visit_numbers([&]<class T>(MatrixView<T> values) {
            const auto dense = result.matrix<T>();
            fill(dense, 0);
            for (Index i = 0; i < count; ++i) {
                for (Index at = stored.starts[i]; at < stored.starts[i + 1]; ++at) {
                    const Index j = stored.columns[at];
                    if (j >= 0) dense(i, j) += values.data[at];  // repeats add up, as in SciPy
                }
            }
        });
        return result;
    }

    SparseBlock stored_block(Index first, Index count) const {
        auto starts = parts_.indptr->block(first, count + 1).to_vector<Index>();
        if (!std::ranges::is_sorted(starts) || starts[0] < 0 || starts.back() > stored_values())
            throw Error("{}: the sparse matrix is damaged: indptr is out of order", label_);
        const IndexRange stored{starts[0], starts.back() - starts[0]};
        for (Index& start : starts) start -= stored.first;
        auto indices = parts_.indices->block(stored.first, stored.count).to_vector<Index>();
        for (Index& j : indices) {
            if (j < 0 || j >= width_)
                throw Error("{}: the sparse matrix is damaged: an index is out of range", label_);
            if (!kept_.empty()) j = targets_[j];
        }
        return {std::move(starts), std::move(indices),
                parts_.data->block(stored.first, stored.count)};
    }

    Index stored_values() const { return parts_.data->rows(); }
    bool is_sparse() const override { return true; }

    Rows transpose() const {
        const Rows whole = sparse_columns(parts_, {width_, rows()}, label_);
        return kept_.empty() ? whole : with_rows(whole, kept_);
    }

    Rows selection(const std::vector<Index>& columns) const {
        return std::make_shared<SparseRows>(parts_, label_, rows(), width_,
                                            kept_.empty() ? columns : take(kept_, columns));
    }

private:
    SparseParts parts_;
    Index width_;
    std::vector<Index> kept_;
    std::vector<Index> targets_;  ///< for each stored column, its place among those kept, or −1
    std::string label_;
};

/// `major` is the dimension that indptr runs along.
void require_parts(const SparseParts& parts, const Shape& shape, std::size_t major) {
    const auto is_vector = [](const Rows& part, Type limit) {
        return part->columns() == 1 && part->type() < limit;
    };
    if (shape.size() != 2 || element_count(shape) == 0 || !is_vector(parts.data, Type::text) ||
        !is_vector(parts.indices, Type::float32) || !is_vector(parts.indptr, Type::float32) ||
        parts.indptr->rows() != shape[major] + 1 || parts.indices->rows() != parts.data->rows())
        throw Error("the sparse matrix is empty or damaged: its arrays do not fit its shape");
}

}  // namespace

Rows sparse_rows(SparseParts parts, const Shape& shape, const std::string& label) {
    require_parts(parts, shape, 0);
    return std::make_shared<SparseRows>(std::move(parts), label, shape[0], shape[1]);
}

Rows sparse_columns(const SparseParts& parts, const Shape& shape, const std::string& label) {
    require_parts(parts, shape, 1);
    const auto starts = parts.indptr->all().to_vector<Index>();
    const Index stored = starts.back();
    if (!std::ranges::is_sorted(starts) || starts[0] != 0 || stored > parts.data->rows())
        throw Error("the sparse matrix is damaged: indptr is out of order");
    SparseEntries entries{
        parts.indices->block(0, stored).to_vector<Index>(), {}, parts.data->block(0, stored)};
    entries.columns.reserve(stored);
    for (Index j = 0; j < shape[1]; ++j) entries.columns.resize(starts[j + 1], j);
    return sparse_entries(entries, shape, label);
}

Rows sparse_entries(const SparseEntries& entries, const Shape& shape, const std::string& label) {
    const Index stored = entries.values.size();
    if (shape.size() != 2 || element_count(shape) == 0 || std::ssize(entries.rows) != stored ||
        std::ssize(entries.columns) != stored)
        throw Error("the sparse matrix is empty or damaged: its arrays do not fit its shape");
    // Its rows take memory and its zeros take time, however few bytes declare them.
    constexpr Index slack = 10'000'000;
    if (shape[0] > stored + slack || element_count(shape) / slack > stored + 100 ||
        shape[1] > std::numeric_limits<std::int32_t>::max()) {
        throw Error("a sparse matrix of {} is too large for its {}; leave out what is empty",
                    describe(shape), counted(stored, "value"));
    }
    std::vector<Index> starts(shape[0] + 1);
    for (Index k = 0; k < stored; ++k) {
        if (!IndexRange{0, shape[0]}.contains(entries.rows[k]) ||
            !IndexRange{0, shape[1]}.contains(entries.columns[k]))
            throw Error("the sparse matrix is damaged: an index is out of range");
        ++starts[entries.rows[k] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    const Array indptr = Array::of(starts);
    const Array indices(Type::int32, {stored});
    const Array data(entries.values.type(), {stored});
    entries.values.visit_numbers([&]<class T>(MatrixView<T> values) {
        for (Index k = 0; k < stored; ++k) {
            const Index at = starts[entries.rows[k]]++;
            indices.as<std::int32_t>()[at] = static_cast<std::int32_t>(entries.columns[k]);
            data.as<T>()[at] = values.data[k];
        }
    });
    return sparse_rows({rows_of(data), rows_of(indices), rows_of(indptr)}, shape, label);
}

Rows sparse_transpose(const Rows& matrix) {
    const auto* sparse = dynamic_cast<const SparseRows*>(matrix.get());
    return sparse ? sparse->transpose() : nullptr;
}

Rows sparse_selection(const Rows& matrix, const std::vector<Index>& columns) {
    const auto* sparse = dynamic_cast<const SparseRows*>(matrix.get());
    return sparse ? sparse->selection(columns) : nullptr;
}

bool for_each_sparse_block(const RowSource& matrix,
                           Callback<void(Index first, const SparseBlock&)> work) {
    const auto* sparse = dynamic_cast<const SparseRows*>(&matrix);
    if (!sparse) return false;
    constexpr Index values_per_block = 1 << 16;  // which stay in the processor's cache
    const Index step = divide_up(values_per_block, 1 + sparse->stored_values() / matrix.rows());
    for (Index first = 0; first < matrix.rows(); first += step)
        work(first, sparse->stored_block(first, std::min(step, matrix.rows() - first)));
    return true;
}

SparseParts sparse_parts(const hdf5::Node& group, const std::string& label) {
    return {group["data"].rows(label), group["indices"].rows(label), group["indptr"].rows(label)};
}

bool is_sparse_matrix(const hdf5::Node& node) {
    return node.is_group() && node.has("indptr") && node.has("indices") && node.has("data");
}

Rows read_rows(const hdf5::Node& node, const std::string& label) {
    if (!is_sparse_matrix(node)) return node.rows(label);
    const bool legacy = !node.attribute("h5sparse_format").empty();  // before AnnData 0.7
    const auto form =
        legacy ? node.attribute("h5sparse_format") + "_matrix" : node.attribute("encoding-type");
    const auto shape = node.attributes()[legacy ? "h5sparse_shape" : "shape"].to_vector<Index>();
    if (form == "csr_matrix") return sparse_rows(sparse_parts(node, label), shape, label);
    if (form == "csc_matrix") return sparse_columns(sparse_parts(node, label), shape, label);
    throw Error(
        "it is a sparse matrix, but has no attribute encoding-type to say whether it is a "
        "csr_matrix or a csc_matrix");
}

void sparsify(const RowSource& source,
              Callback<void(const std::string&, Index, Index, const Array&)> write) {
    Index total = 0;
    for_each_block(source, [&](Index /*first*/, const Array& block) {
        block.visit_numbers([&]<class T>(MatrixView<T> /*values*/) {
            total += block.size() - std::ranges::count(block.as<T>(), 0);
        });
    });

    const bool small = std::max(total, source.rows()) <= std::numeric_limits<std::int32_t>::max();
    const Type index_type = small ? Type::int32 : Type::int64;
    Index done = 0;
    write("indptr", source.rows() + 1, 0, Array::of(std::vector{done}).converted(index_type));
    for_each_block(source, [&](Index first, const Array& block) {
        block.visit_numbers([&]<class T>(MatrixView<T> dense) {
            std::vector<T> values;
            std::vector<std::int32_t> indices;
            std::vector<Index> ends(dense.rows);
            for (Index i = 0; i < dense.rows; ++i) {
                for (Index j = 0; j < dense.columns; ++j) {
                    if (dense(i, j) == 0) continue;
                    values.push_back(dense(i, j));
                    indices.push_back(static_cast<std::int32_t>(j));
                }
                ends[i] = done + std::ssize(values);
            }
            write("data", total, done, Array::of(values));
            write("indices", total, done, Array::of(indices).converted(index_type));
            write("indptr", source.rows() + 1, first + 1, Array::of(ends).converted(index_type));
            done = ends.back();
        });
    });
}

}  // namespace latent::store
