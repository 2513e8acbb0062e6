#include "formats/write/h5ad.hpp"

#include "formats/write/output_format.hpp"
#include "store/hdf5/sparse.hpp"
#include "table/views.hpp"

namespace latent::formats {
namespace {

Array scalar_text(const std::string& text) {
    return Array::of(Strings{text}).reshaped({});
}

/// Rows without names are "0", "1", ..., as in anndata.
Rows obs_index(const store::Document& document) {
    const Rows given = document.rows.find("name");
    const auto row_numbers = [](Index first, Index count) {
        return Array::of(indices_in({first, count})).converted(Type::text).reshaped({count, 1});
    };
    if (!given) return lazy_rows(Type::text, {document.row_count()}, row_numbers);
    return transformed(given, Type::text, 1, [](const Array& block, Index /*first*/) {
        return Array::of(as_names(block));
    });
}

bool has_missing_text(const RowSource& values) {
    bool found = false;
    if (values.type() == Type::text)
        for_each_name(
            values, [&](Index /*row*/, const std::string& text) { found = found || text.empty(); });
    return found;
}

void write_dataframe(AnnDataWriter& writer, const std::string& path, const RowSource& index,
                     const Strings& columns) {
    writer.encode(path, "dataframe", "0.2.0");
    writer.set(path, "_index", scalar_text("_index"));
    writer.set(path, "column-order", Array::of(columns));
    writer.array(path + "/_index", index, {index.rows()});
}

/// anndata refuses a file with a group of its own at the top.
void write_unstructured(AnnDataWriter& writer, const Part& part) {
    const std::string path = "/uns/latent_tools/" + part.path;
    for (auto slash = path.find('/', 1); slash != std::string::npos;
         slash = path.find('/', slash + 1))
        writer.encode(path.substr(0, slash), "dict", "0.1.0");
    writer.array(path, *part.table.values, part.table.values->shape());
}

void write_h5ad(const store::Output& output, const store::Document& document, const Parts& parts) {
    output.write([&](const std::string& path) {
        AnnDataWriter writer(output, path, store::hdf5::Writer::Mode::create);
        writer.encode("/", "anndata", "0.1.0");
        writer.encode("/obsm", "dict", "0.1.0");
        Strings features;
        Strings annotations;
        std::set<std::string> in_obs;
        std::set<std::string> in_obsm;
        for (const Part& part : parts) {
            const auto& [values, schema] = part.table;
            if (part.path == "data") {
                writer.array("/X", *values, {values->rows(), values->columns()});
                features = schema.columns;
            } else if (!part.is_per_row()) {
                write_unstructured(writer, part);
            } else if (!part.is_annotation()) {
                writer.add(part, in_obsm);
            } else if (values != document.rows.find("name")) {
                annotations.push_back(writer.add(part, in_obs));
            }
        }
        write_dataframe(writer, "/obs", *obs_index(document), annotations);
        write_dataframe(writer, "/var", *rows_of(Array::of(features)), {});
        writer.close();
    });
}

}  // namespace

AnnDataWriter::AnnDataWriter(const store::Output& output, const std::string& path,
                             store::hdf5::Writer::Mode mode)
    : output_(output) {
    output_.writing([&] { file_.emplace(path, mode); });
}

void AnnDataWriter::set(const std::string& path, const std::string& name, const Array& value) {
    output_.writing([&] { file_->set_attribute(path, name, value); });
}

void AnnDataWriter::encode(const std::string& path, const std::string& type,
                           const std::string& version) {
    set(path, "encoding-type", scalar_text(type));
    set(path, "encoding-version", scalar_text(version));
}

void AnnDataWriter::array(const std::string& path, const RowSource& values, Shape shape) {
    const auto write = [&](const std::string& to, Index rows, Index first, const Array& block) {
        output_.writing([&] { file_->write_rows(to, rows, first, block); });
    };
    if (values.is_sparse() && shape.size() == 2) {
        store::sparsify(values,
                        [&](const std::string& name, Index size, Index first, const Array& piece) {
                            write(path + '/' + name, size, first, piece);
                        });
        set(path, "shape", Array::of(shape));
        return encode(path, "csr_matrix", "0.1.0");
    }
    if (values.rows() == 0) write(path, 0, 0, Array(values.type(), shape));
    for_each_block(values, [&](Index first, const Array& block) {
        shape[0] = block.rows();
        write(path, values.rows(), first, block.reshaped(shape));
    });
    encode(path, values.type() == Type::text ? "string-array" : "array", "0.2.0");
}

void AnnDataWriter::categorical(const std::string& path, const Rows& values) {
    const auto in_order = [&]<class T>(const T& missing_value) {
        std::set<T> seen;
        for_each_block(*values, [&](Index /*first*/, const Array& block) {
            for (const T& value : block.to_vector<T>()) seen.insert(value);
        });
        seen.erase(missing_value);
        return Array::of(std::vector(seen.begin(), seen.end()));
    };
    const Array levels = values->type() == Type::text ? in_order(std::string())
                                                      : in_order(std::numeric_limits<Index>::min());
    std::map<std::string, std::int32_t> numbers{{"", -1}};
    for (std::int32_t number = 0; const auto& level : levels.to_vector<std::string>())
        numbers[level] = number++;
    const Rows codes =
        transformed(values, Type::int32, 1, [&](const Array& block, Index /*first*/) {
            Array found(Type::int32, {block.rows()});
            std::ranges::transform(block.to_vector<std::string>(), found.as<std::int32_t>().begin(),
                                   [&](const std::string& value) { return numbers.at(value); });
            return found;
        });
    array(path + "/categories", *rows_of(levels), {levels.size()});
    array(path + "/codes", *codes, {codes->rows()});
    output_.writing([&] { file_->set_flag(path, "ordered", false); });
    encode(path, "categorical", "0.2.0");
}

std::string AnnDataWriter::add(const Part& part, std::set<std::string>& taken) {
    const Rows& values = part.table.values;
    if (!part.is_annotation()) {
        const std::string key =
            part.path == "umap" ? "X_umap" : replace_all(part.path, "embedding", "X_latent");
        std::string name = claim_names({key}, taken)[0];
        array("/obsm/" + name, *values, {values->rows(), values->columns()});
        return name;
    }
    // Names that HDF5 or anndata keep for themselves.
    taken.insert({"", ".", "_index", "__categories"});
    const std::string& wanted = part.table.schema.columns[0];
    std::string name = claim_names({replace_all(wanted, "/", "_")}, taken)[0];
    // Else plots would give clusters a continuous colour scale, and text could not be missing.
    if ((wanted == "cluster" && values->type() < Type::float32) || has_missing_text(*values)) {
        categorical("/obs/" + name, values);
    } else {
        array("/obs/" + name, *values, {values->rows()});
    }
    return name;
}

const OutputFormat h5ad_output{"h5ad", write_h5ad, Container::named_arrays, store::Content::binary};

}  // namespace latent::formats
