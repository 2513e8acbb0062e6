#include "store/sparse.hpp"

namespace latent::store {
namespace {

class SparseRows : public RowSource {
public:
    SparseRows(SparseParts parts, const Shape& shape, std::string label)
        : RowSource(parts.data->type(), shape),
          parts_(std::move(parts)),
          label_(std::move(label)) {}

    Array block(Index first, Index count) const override {
        const auto starts = parts_.indptr->block(first, count + 1).to_vector<Index>();
        if (!std::ranges::is_sorted(starts) || starts[0] < 0 || starts.back() > parts_.data->rows())
            throw Error("{}: the sparse matrix is damaged: indptr is out of order", label_);
        const Index stored = starts.back() - starts[0];
        const auto places = parts_.indices->block(starts[0], stored).to_vector<Index>();
        if (std::ranges::any_of(places, [&](Index at) { return at < 0 || at >= columns(); }))
            throw Error("{}: the sparse matrix is damaged: an index is out of range", label_);

        Array result(type(), {count, columns()});
        parts_.data->block(starts[0], stored).visit_numbers([&]<class T>(MatrixView<T> values) {
            const auto dense = result.matrix<T>();
            fill(dense, 0);
            for (Index i = 0; i < count; ++i) {
                for (Index at = starts[i] - starts[0]; at < starts[i + 1] - starts[0]; ++at)
                    dense(i, places[at]) += values.data[at];  // repeats add up, as in SciPy
            }
        });
        return result;
    }

    bool is_sparse() const override { return true; }

private:
    SparseParts parts_;
    std::string label_;
};

/// "csr_matrix", "csc_matrix", or something else.
std::string encoding_of(const hdf5::Node& node) {
    auto found = node.attributes().extract("encoding-type");
    return found && found.mapped().size() == 1 ? found.mapped().to_vector<std::string>()[0] : "";
}

}  // namespace

Rows sparse_rows(SparseParts parts, const Shape& shape, const std::string& label) {
    const auto is_list = [](const Rows& part, Type limit) {
        return part->columns() == 1 && part->type() < limit;
    };
    if (shape.size() != 2 || element_count(shape) == 0 || !is_list(parts.data, Type::text) ||
        !is_list(parts.indices, Type::float32) || !is_list(parts.indptr, Type::float32) ||
        parts.indptr->rows() != shape[0] + 1 || parts.indices->rows() != parts.data->rows())
        throw Error("the sparse matrix is empty or damaged: its arrays do not fit its shape");
    return std::make_shared<SparseRows>(std::move(parts), shape, label);
}

bool is_sparse_matrix(const hdf5::Node& node) {
    return node.is_group() && node.has("indptr") && node.has("indices") && node.has("data");
}

Rows read_rows(const hdf5::Node& node, const std::string& label) {
    if (!is_sparse_matrix(node)) return node.rows(label);
    if (encoding_of(node) != "csr_matrix")
        throw Error(
            "it is a sparse matrix, but not in AnnData's CSR form; convert it with tocsr()");
    return sparse_rows(
        {node["data"].rows(label), node["indices"].rows(label), node["indptr"].rows(label)},
        node.attributes()["shape"].to_vector<Index>(), label);
}

void sparsify(const RowSource& source,
              Callback<void(const std::string&, Index, Index, const Array&)> write) {
    Index total = 0;
    for_each_block(source, [&](Index /*first*/, const Array& block) {
        block.visit_numbers([&]<class T>(MatrixView<T> /*values*/) {
            total += block.size() - std::ranges::count(block.as<T>(), 0);
        });
    });

    Index done = 0;
    write("indptr", source.rows() + 1, 0, Array::of(std::vector{done}));
    for_each_block(source, [&](Index first, const Array& block) {
        block.visit_numbers([&]<class T>(MatrixView<T> dense) {
            std::vector<T> values;
            std::vector<std::int32_t> places;
            std::vector<Index> ends(dense.rows);
            for (Index i = 0; i < dense.rows; ++i) {
                for (Index j = 0; j < dense.columns; ++j) {
                    if (dense(i, j) == 0) continue;
                    values.push_back(dense(i, j));
                    places.push_back(static_cast<std::int32_t>(j));
                }
                ends[i] = done + std::ssize(values);
            }
            write("data", total, done, Array::of(values));
            write("indices", total, done, Array::of(places));
            write("indptr", source.rows() + 1, first + 1, Array::of(ends));
            done = ends.back();
        });
    });
}

}  // namespace latent::store
