#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "store/io/file.hpp"
#include "table/row_source.hpp"

/// A thin layer over HDF5's C interface. Its calls take a global lock, so any thread may make them.
namespace latent::store::hdf5 {

/// A reference-counted HDF5 identifier.
using Handle = std::shared_ptr<const std::int64_t>;

/// A group or a dataset.
class Node {
public:
    explicit Node(Handle handle) : handle_(std::move(handle)) {}

    /// The root group of a file to read. Nothing in it can lead to another file, and nothing but
    /// zeros and line ends may follow its end.
    static Node open(const std::string& path);

    bool is_group() const;
    bool has(const std::string& path) const;
    Node operator[](const std::string& path) const;
    /// The names in a group, in order of creation if that was recorded.
    Strings children() const;
    /// The paths of all datasets below a group.
    Strings datasets() const;

    /// Whether a dataset holds plain numbers or text.
    bool is_readable() const;
    /// A dataset, read as its rows are asked for. `label` names it in errors.
    Rows rows(const std::string& label) const;
    /// The extents of a dataset, whatever it holds.
    Shape shape() const;

    /// The fields of a dataset of records; none for anything else.
    Strings fields() const;
    /// One of them, like rows(). A field that is an array adds its dimensions.
    Rows field(const std::string& name, const std::string& label) const;

    /// The names of the codes of an enumeration, which a dataset or its `field` holds; else none.
    std::map<Index, std::string> enumeration(const std::string& field = "") const;

    /// What a dataset of object references points to, all in the same file.
    std::vector<Node> referents() const;

    /// The attributes that hold plain numbers or text.
    std::map<std::string, Array> attributes() const;
    /// An attribute as text, if it has one value; else empty.
    std::string attribute(const std::string& name) const;

private:
    Handle handle_;
};

/// Makes a file or adds to one, never through a link. The same calls give the same bytes.
class Writer {
public:
    enum class Mode { create, extend };

    explicit Writer(const std::string& path, Mode mode = Mode::create);

    /// Writes `block` from row `first` on, into a dataset of `rows` rows. The dataset and its
    /// groups are made when first needed.
    void write_rows(const std::string& path, Index rows, Index first, const Array& block);
    void write(const std::string& path, const Array& array) {
        write_rows(path, array.rows(), 0, array);
    }
    /// Makes the group `path` if nothing is there. An attribute of that name is replaced.
    void set_attribute(const std::string& path, const std::string& name, const Array& value);
    /// The same for a boolean, as h5py stores one.
    void set_flag(const std::string& path, const std::string& name, bool value);

    /// Must be called: a full disk may show only now.
    void close();

private:
    bool exists(const std::string& path) const;
    void make_group(const std::string& path);
    Handle new_attribute(const std::string& path, const std::string& name, const Handle& type,
                         const Shape& shape);

    Handle file_;
};

bool is_hdf5(const File& file);

std::string library_version();

}  // namespace latent::store::hdf5
