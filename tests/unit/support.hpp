#pragma once

#include <doctest/doctest.h>

#include <ostream>

#include "base/callback.hpp"
#include "math/random.hpp"
#include "store/io/file.hpp"
#include "table/table.hpp"

namespace latent::test {

/// How often operator new has been called.
Index allocations();

/// Runs `check` once with each instruction set that this machine has.
void on_each_instruction_set(Callback<void()> check);

/// Runs `work` with that many threads.
void with_threads(int count, Callback<void()> work);

template <class T>
Matrix<T> normal_matrix(Index rows, Index columns, Index seed) {
    Matrix<T> matrix(rows, columns);
    Random random(seed, "test");
    for (T& value : matrix.values()) value = static_cast<T>(random.normal());
    return matrix;
}

/// Unit Gaussians, with row i moved by `apart` · (i mod `clusters`) in every column.
Matrix<double> clustered(Index rows, Index columns, Index clusters, double apart, Index seed = 0);

Table table_from(const Matrix<double>& values, Type type = Type::float64);

/// The largest difference between two arrays of numbers, which must be equally many.
double distance(const Array& a, const Array& b);

template <class A, class B>
double distance(const Matrix<A>& a, const Matrix<B>& b) {
    return distance(Array::of(a.view()), Array::of(b.view()));
}

/// The message of the Error or UsageError that `work` throws; empty if it throws none.
std::string error_of(Callback<void()> work);

/// Whether that message holds `expected`. If not, it is shown.
bool fails_with(std::string_view expected, Callback<void()> work);

/// A temporary file with these contents, and with a name.
class Scratch {
public:
    explicit Scratch(std::string_view contents = "");
    Scratch(const Scratch&) = delete;
    ~Scratch();

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

/// The record after a trip through an HDF5 file.
Record through_file(const Record& record);

}  // namespace latent::test
