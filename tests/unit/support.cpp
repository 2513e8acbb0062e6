#include "support.hpp"

#include <fcntl.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <cmath>

#include "parallel/parallel_for.hpp"
#include "store/layout.hpp"

namespace latent::test {

void on_each_instruction_set(Callback<void()> check) {
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        const std::string instruction_set = hwy::TargetName(target);
        CAPTURE(instruction_set);
        check();
    }
    hwy::SetSupportedTargetsForTest(0);
}

[[maybe_unused]] const bool tests_use_two_threads = (set_thread_count(2), true);

void with_threads(int count, Callback<void()> work) {
    const int before = thread_count();
    set_thread_count(count);
    work();
    set_thread_count(before);
}

Matrix<double> clustered(Index rows, Index columns, Index clusters, double apart, Index seed) {
    auto matrix = normal_matrix<double>(rows, columns, seed);
    for (Index i = 0; i < rows; ++i) {
        for (double& value : matrix.row(i)) value += apart * static_cast<double>(i % clusters);
    }
    return matrix;
}

Table table_from(const Matrix<double>& values, Type type) {
    return {rows_of(Array::of(values.view()).converted(type)), {unnamed_columns(values.columns())}};
}

double distance(const Array& a, const Array& b) {
    REQUIRE(a.size() == b.size());
    const auto x = a.to_vector<double>();
    const auto y = b.to_vector<double>();
    double largest = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        largest = std::isnan(x[i] - y[i]) ? HUGE_VAL : std::max(largest, std::abs(x[i] - y[i]));
    }
    return largest;
}

std::string error_of(Callback<void()> work) {
    try {
        work();
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return "";
}

bool fails_with(std::string_view expected, Callback<void()> work) {
    const auto message = error_of(work);
    const bool found = message.find(expected) != std::string::npos;
    if (!found) MESSAGE("the error was: ", message);
    return found;
}

Scratch::Scratch(std::string_view contents)
    : path_(store::temporary_directory() / "latent-test-XXXXXX") {
    close(static_cast<int>(store::checked(mkstemp(path_.data()))));
    store::File(path_, O_WRONLY).write(contents);
}

Scratch::~Scratch() {
    unlink(path_.c_str());
}

Record through_file(const Record& record) {
    const Scratch file;
    write_document(store::Output(file.path(), store::Content::binary, {}), {.stages = {record}});
    return store::read_document(store::hdf5::Node::open(file.path()), "test").stages.at(0);
}

}  // namespace latent::test
