#pragma once

#include "formats/write/parts.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/io/output.hpp"

namespace latent::formats {

/// Writes the elements of AnnData's format, each with the attributes that name its encoding.
class AnnDataWriter {
public:
    AnnDataWriter(const store::Output& output, const std::string& path,
                  store::hdf5::Writer::Mode mode);

    void set(const std::string& path, const std::string& name, const Array& value);
    void encode(const std::string& path, const std::string& type, const std::string& version);
    /// Dense or sparse, as the values are.
    void array(const std::string& path, const RowSource& values, Shape shape);

    /// Puts an annotation in obs, or a matrix in obsm, and returns its name, which was not `taken`.
    std::string add(const Part& part, std::set<std::string>& taken);

    void close() {
        output_.writing([&] { file_->close(); });
    }

private:
    void categorical(const std::string& path, const Rows& values);

    const store::Output& output_;
    std::optional<store::hdf5::Writer> file_;
};

}  // namespace latent::formats
