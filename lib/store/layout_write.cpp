#include "store/hdf5/sparse.hpp"
#include "store/layout.hpp"
#include "store/umap.hpp"

namespace latent::store {
namespace {

class DocumentWriter {
public:
    DocumentWriter(const Output& output, const std::string& path, Index rows)
        : output_(output), rows_(rows) {
        output_.writing([&] { file_.emplace(path); });
        set("/format", std::string(format_name));
        set("/format_version", format_version);
    }

    /// The per-row arrays of `part`, whose first row is row `first` of the file.
    void write_rows(const Document& part, Index first) {
        if (part.data && part.data->values->is_sparse()) {
            copy_sparse(*part.data->values);
        } else if (part.data) {
            copy("/data", part.data->values, first, false);
        }
        copy("/embedding", part.embedding, first, false);
        copy("/embedding_logvar", part.embedding_logvar, first, false);
        copy("/probabilities", part.probabilities, first, false);
        copy("/fingerprints/values", part.fingerprints.values, first, true);
        for (const auto& [name, values] : part.rows) {
            // A link cannot be "." or hold a slash. The true name then goes in an attribute.
            const auto link = name == "." ? "%2E" : escape_slashes(name);
            copy("/rows/" + link, values, first, true);
            if (first == 0 && link != name) set("/rows/" + link + "/name", name);
        }
        if (first == 0 && part.data) write_schema(part.data->schema);
        if (first == 0 && !part.feature_order.empty())
            write("/feature_order", Array::of(part.feature_order));
    }

    void finish(const Document& document) {
        for (std::size_t i = 0; i < document.stages.size(); ++i) {
            const Record& stage = document.stages[i];
            const auto group = fmt::format("/model/{}/", i);
            write(group, stage);
            set(group + "checksum", stage.checksum());
        }
        if (const Strings& columns = document.fingerprints.columns; !columns.empty())
            write("/fingerprints/columns", Array::of(columns));
        if (document.selected) set("/selected", Index{1});
        if (document.reconstructed) set("/reconstructed", Index{1});
        write("/import/", document.import_options);
        write("/history", Array::of(document.history));
        output_.writing([&] { file_->close(); });
    }

private:
    /// Sets an attribute, named by the last part of `path`.
    void set_array(const std::string& path, const Array& value) {
        const auto slash = path.rfind('/');
        const auto node = path.substr(0, std::max<std::size_t>(slash, 1));
        output_.writing([&] { file_->set_attribute(node, path.substr(slash + 1), value); });
    }

    void set(const std::string& path, const Record::Value& value) {
        const auto as_array = [](const auto& one) { return Array::of(std::vector{one}); };
        set_array(path, std::visit(as_array, value).reshaped({}));
    }

    void write(const std::string& path, const Array& array) {
        output_.writing([&] { file_->write(path, array); });
    }

    void write(const std::string& group, const Record& record) {
        for (const auto& [name, value] : record.values) set(group + name, value);
        for (const auto& [name, array] : record.arrays) write(group + name, array);
    }

    void copy(const std::string& path, const Rows& values, Index offset, bool one_column) {
        if (!values) return;
        for_each_block(*values, [&](Index first, const Array& block) {
            output_.writing([&] {
                file_->write_rows(path, rows_, offset + first,
                                  one_column ? block.reshaped({block.rows()}) : block);
            });
        });
    }

    void copy_sparse(const RowSource& values) {
        sparsify(values, [&](const std::string& name, Index size, Index first, const Array& piece) {
            output_.writing([&] { file_->write_rows("/data/" + name, size, first, piece); });
        });
        set("/data/encoding-type", "csr_matrix");
        set("/data/encoding-version", "0.1.0");
        set_array("/data/shape", Array::of(Shape{values.rows(), values.columns()}));
    }

    void write_schema(const Schema& schema) {
        Record record;
        schema.with_columns(schema.columns).save(record);
        for (const auto& [name, array] : record.arrays) write('/' + name, array);
        if (!schema.encoder.empty()) set("/data/encoder", schema.encoder);
        if (!schema.image_shape.empty())
            set_array("/data/image_shape", Array::of(schema.image_shape));
    }

    const Output& output_;
    Index rows_;
    std::optional<hdf5::Writer> file_;
};

/// Drops or renames the arrays that those of `newer` replace.
void move_to_previous(Document& document, const Document& newer) {
    if (newer.data) document.data.reset();
    if (newer.embedding) document.embedding = document.embedding_logvar = nullptr;
    if (newer.has_table()) drop_umap(document);
    if (newer.probabilities) document.probabilities = nullptr;
    for (const auto& entry : newer.rows) document.rows.move_to_previous(entry.name);
}

}  // namespace

void write_document(const Output& output, const Document& document) {
    write_document(output, document, document.row_count(), [](PartWriter write) { write(0, {}); });
}

void write_document(const Output& output, Document document, Index rows,
                    Callback<void(PartWriter)> produce) {
    output.write([&](const std::string& path) {
        DocumentWriter writer(output, path, rows);
        produce([&](Index first, const Document& part) {
            if (first == 0) {
                move_to_previous(document, part);
                writer.write_rows(document, 0);
            }
            writer.write_rows(part, first);
        });
        writer.finish(document);
    });
}

void write_blocks(const Output& output, const Document& document, Index rows, Index step,
                  Callback<Document(Index first, Index count)> make) {
    write_document(output, document, rows, [&](PartWriter write) {
        for (Index first = 0; first < rows; first += step)
            write(first, make(first, std::min(step, rows - first)));
    });
}

}  // namespace latent::store
