#include "store/hdf5/sparse.hpp"

#include <limits>
#include <numeric>

namespace latent::store {
namespace {

constexpr Index most_int32 = std::numeric_limits<std::int32_t>::max();

class SparseRows : public SparseSource {
public:
    /// `subject` is what errors call it.
    SparseRows(SparseParts parts, const Shape& shape, std::string subject = "the sparse matrix")
        : SparseSource(parts.data->type(), shape),
          parts_(std::move(parts)),
          subject_(std::move(subject)) {}

    // Rows that lie close together are read in one piece.
    SparseBlock nonzeros(std::span<const Index> rows) const override {
        constexpr Index near = 8;
        SparseBuilder block(type());
        for_each_run(rows, near, this->rows(),
                     [&](Index /*at*/, std::span<const Index> run) { read_piece(run, block); });
        return block.finish();
    }

private:
    /// `rows` ascend.
    void read_piece(std::span<const Index> rows, SparseBuilder& block) const {
        const auto starts =
            parts_.indptr->block(rows[0], rows.back() - rows[0] + 2).to_vector<Index>();
        if (!std::ranges::is_sorted(starts) || starts[0] < 0 || starts.back() > parts_.data->rows())
            throw Error("{} is damaged: indptr is out of order", subject_);
        const IndexRange stored{starts[0], starts.back() - starts[0]};
        const auto indices = parts_.indices->block(stored.first, stored.count).to_vector<Index>();
        const Array values = parts_.data->block(stored.first, stored.count);
        for (const Index row : rows) {
            const Index end = starts[row - rows[0] + 1] - stored.first;
            for (Index at = starts[row - rows[0]] - stored.first; at < end; ++at) {
                if (indices[at] < 0 || indices[at] >= columns())
                    throw Error("{} is damaged: an index is out of range", subject_);
                block.add(indices[at], at);
            }
            block.end_row(values);
        }
    }

    SparseParts parts_;
    std::string subject_;
};

bool is_vector(const Rows& part, Type limit) {
    return part->columns() == 1 && part->type() < limit;
}

/// That `shape` is a matrix's, that the arrays are numbers, and that their lengths `fit`.
void require_arrays(const SparseParts& arrays, const Shape& shape, Callback<bool()> fit) {
    if (shape.size() != 2 || element_count(shape) == 0 || !is_vector(arrays.data, Type::text) ||
        !is_vector(arrays.indices, Type::float32) || !is_vector(arrays.indptr, Type::float32) ||
        arrays.indices->rows() != arrays.data->rows() || !fit())
        throw Error("the sparse matrix is empty or damaged: its arrays do not fit its shape");
}

/// Takes some values with their rows and columns.
using EntryWork = Callback<void(std::span<const Index>, std::span<const Index>, const Array&)>;

/// A counting sort by row. `for_all` is called twice, and gives at most `stored` values.
Rows sorted_into_rows(Type type, const Shape& shape, Index stored,
                      Callback<void(EntryWork)> for_all) {
    // Its rows take memory and its zeros take time, however few bytes declare them.
    constexpr Index slack = 10'000'000;
    if (shape[0] > stored + slack || element_count(shape) / slack > stored + 100 ||
        std::ranges::max(shape) > most_int32) {
        throw Error("a sparse matrix of {} is too large for its {}; leave out what is empty",
                    describe(shape), counted(stored, "value"));
    }
    std::vector<Index> starts(shape[0] + 1);
    for_all([&](std::span<const Index> rows, std::span<const Index> columns, const Array&) {
        for (std::size_t k = 0; k < rows.size(); ++k) {
            if (!IndexRange{0, shape[0]}.contains(rows[k]) ||
                !IndexRange{0, shape[1]}.contains(columns[k]))
                throw Error("the sparse matrix is damaged: an index is out of range");
            ++starts[rows[k] + 1];
        }
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());

    const Array indptr = Array::of(starts);
    const Array indices(Type::int32, {starts.back()});
    const Array data(type, {starts.back()});
    for_all([&](std::span<const Index> rows, std::span<const Index> columns, const Array& values) {
        values.visit_numbers([&]<class T>(MatrixView<T> from) {
            for (std::size_t k = 0; k < rows.size(); ++k) {
                const Index at = starts[rows[k]]++;
                indices.as<std::int32_t>()[at] = static_cast<std::int32_t>(columns[k]);
                data.as<T>()[at] = from.data[k];
            }
        });
    });
    return std::make_shared<SparseRows>(
        SparseParts{rows_of(data), rows_of(indices), rows_of(indptr)}, shape);
}

Index count_nonzeros(const RowSource& matrix) {
    Index count = 0;
    for_each_sparse_block(matrix, {0, matrix.rows()},
                          [&](Index, const SparseBlock& block) { count += block.values.size(); });
    return count;
}

Rows transpose_of(const RowSource& matrix, Index stored) {
    const auto for_all = [&](EntryWork work) {
        for_each_sparse_block(
            matrix, {0, matrix.rows()}, [&](Index first, const SparseBlock& block) {
                std::vector<Index> rows;
                for (Index i = 0; i < block.rows(); ++i)
                    rows.resize(block.starts[i + 1], first + i);
                work(std::vector<Index>(block.columns.begin(), block.columns.end()), rows,
                     block.values);
            });
    };
    return sorted_into_rows(matrix.type(), {matrix.columns(), matrix.rows()}, stored, for_all);
}

}  // namespace

Rows sparse_rows(SparseParts parts, const Shape& shape, const std::string& label) {
    require_arrays(parts, shape, [&] { return parts.indptr->rows() == shape[0] + 1; });
    return std::make_shared<SparseRows>(std::move(parts), shape, label + ": the sparse matrix");
}

Rows sparse_columns(const SparseParts& parts, const Shape& shape) {
    require_arrays(parts, shape, [&] { return parts.indptr->rows() == shape[1] + 1; });
    if (parts.indptr->block(0, 1).to_vector<Index>()[0] != 0)
        throw Error("the sparse matrix is damaged: indptr is out of order");
    return transpose_of(SparseRows(parts, {shape[1], shape[0]}), parts.data->rows());
}

Rows sparse_entries(const SparseEntries& entries, const Shape& shape) {
    const Index stored = entries.values->rows();
    require_arrays({entries.values, entries.columns, entries.rows}, shape,
                   [&] { return entries.rows->rows() == stored; });
    return sorted_into_rows(entries.values->type(), shape, stored, [&](EntryWork work) {
        for_each_block(*entries.values, [&](Index first, const Array& values) {
            work(entries.rows->block(first, values.rows()).to_vector<Index>(),
                 entries.columns->block(first, values.rows()).to_vector<Index>(), values);
        });
    });
}

Rows sparse_transpose(const RowSource& matrix) {
    return transpose_of(matrix, count_nonzeros(matrix));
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
    if (form == "csc_matrix") return sparse_columns(sparse_parts(node, label), shape);
    throw Error(
        "it is a sparse matrix, but has no attribute encoding-type to say whether it is a "
        "csr_matrix or a csc_matrix");
}

void sparsify(const RowSource& source,
              Callback<void(const std::string&, Index, Index, const Array&)> write) {
    const Index total = count_nonzeros(source);
    const Type index_type =
        std::max(total, source.rows()) <= most_int32 ? Type::int32 : Type::int64;
    Index done = 0;
    write("indptr", source.rows() + 1, 0, Array::of(std::vector{done}).converted(index_type));
    for_each_sparse_block(source, {0, source.rows()}, [&](Index first, const SparseBlock& block) {
        std::vector ends(block.starts.begin() + 1, block.starts.end());
        for (Index& end : ends) end += done;
        write("data", total, done, block.values);
        write("indices", total, done, Array::of(block.columns).converted(index_type));
        write("indptr", source.rows() + 1, first + 1, Array::of(ends).converted(index_type));
        done = ends.back();
    });
}

}  // namespace latent::store
