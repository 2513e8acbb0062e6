#include "store/hdf5/sparse.hpp"
#include "store/layout.hpp"

namespace latent::store {
namespace {

void read_attributes(const hdf5::Node& group, const std::string& prefix, Record& record) {
    for (const auto& [name, value] : group.attributes()) {
        if (value.size() != 1) continue;
        if (value.type() == Type::text) {
            record.values[prefix + name] = value.as<std::string>()[0];
        } else if (value.type() >= Type::float32) {
            record.values[prefix + name] = value.to_vector<double>()[0];
        } else {
            record.values[prefix + name] = value.to_vector<Index>()[0];
        }
    }
}

void read_group(const hdf5::Node& group, const std::string& prefix, Record& record) {
    constexpr Index max_depth = 8;  // links can make a cycle
    if (std::ranges::count(prefix, '/') > max_depth)
        throw Error("its groups are nested too deeply");
    read_attributes(group, prefix, record);
    for (const auto& name : group.children()) {
        const hdf5::Node child = group[name];
        if (child.is_group()) {
            read_group(child, prefix + name + '/', record);
        } else {
            record.arrays[prefix + name] = child.rows(prefix + name)->all();
        }
    }
}

Record read_stage(const hdf5::Node& group) {
    Record stage;
    read_group(group, "", stage);
    const auto stored = stage.values.extract("checksum");
    if (stored && stored.mapped() != Record::Value(stage.checksum())) {
        throw Error(
            "the model is damaged: it does not match its checksum (if you edited it, delete the "
            "attribute \"checksum\")");
    }
    return stage;
}

bool is_set(const Record& attributes, const std::string& flag) {
    return attributes.values.contains(flag) && attributes.integer(flag) != 0;
}

/// None if the array is absent.
Strings read_texts(const hdf5::Node& root, const std::string& path) {
    return root.has(path) ? root[path].rows(path)->all().to_vector<std::string>() : Strings();
}

Schema read_schema(const hdf5::Node& root, Index width) {
    Record record;
    for (const std::string name : {"columns", "signs", "repeated_columns"}) {
        if (root.has(name)) record.arrays[name] = Array::of(read_texts(root, '/' + name));
    }
    Schema schema = root.has("columns") ? Schema::load(record) : Schema{unnamed_columns(width)};
    if (schema.width() != width) {
        throw Error("/columns has {} for {}", counted(schema.width(), "name"),
                    counted(width, "column"));
    }
    read_attributes(root["data"], "", record);
    if (record.values.contains("encoder")) schema.encoder = record.text("encoder");
    if (auto found = root["data"].attributes().extract("image_shape")) {
        schema.image_shape = found.mapped().to_vector<Index>();
        if (schema.image_shape.size() != 3 || element_count(schema.image_shape) != width) {
            throw Error("image_shape {} does not fit {}", describe(schema.image_shape),
                        counted(width, "column"));
        }
    }
    return schema;
}

}  // namespace

bool is_document(const hdf5::Node& root) {
    Record record;
    read_attributes(root, "", record);
    return record.values["format"] == Record::Value(std::string(format_name));
}

Document read_document(const hdf5::Node& root, const std::string& name) {
    Record attributes;
    read_attributes(root, "", attributes);
    const Index version = attributes.integer("format_version");
    if (version < 1 || version > format_version) {
        throw Error(
            "it has format version {}, and this release reads up to version {}; upgrade "
            "latent-tools",
            version, format_version);
    }

    Document document{.name = name,
                      .selected = is_set(attributes, "selected"),
                      .reconstructed = is_set(attributes, "reconstructed")};
    const auto per_row = [&](const std::string& path, bool one_column) -> Rows {
        if (!root.has(path)) return nullptr;
        Rows values = within(path, [&] { return read_rows(root[path], name + ':' + path); });
        if (one_column ? values->columns() != 1
                       : values->type() == Type::text || values->columns() == 0) {
            throw Error("{} cannot be {} of {}", path, describe(values->shape()),
                        name_of(values->type()));
        }
        if (values->columns() > most_columns)
            throw Error("{} is {}, and the limit is {}", path, describe(values->shape()),
                        counted(most_columns, "column"));
        if (values->rows() == 0) throw Error("{} has no rows", path);
        if (document.row_count() > 0 && values->rows() != document.row_count()) {
            throw Error("{} has {} where the rest of the file has {}", path,
                        counted(values->rows(), "row"), document.row_count());
        }
        return values;
    };
    if (const Rows data = per_row("/data", false))
        document.data = {data, read_schema(root, data->columns())};
    document.embedding = per_row("/embedding", false);
    document.embedding_logvar = per_row("/embedding_logvar", false);
    document.probabilities = per_row("/probabilities", false);
    document.fingerprints.values = per_row("/fingerprints/values", true);
    document.fingerprints.columns = read_texts(root, "/fingerprints/columns");
    if (root.has("import")) read_group(root["import"], "", document.import_options);
    for (const auto& link : root.has("rows") ? root["rows"].children() : Strings()) {
        Record entry{{{"name", link}}, {}};
        read_attributes(root["rows"][link], "", entry);
        document.rows.add(entry.text("name"), per_row("/rows/" + link, true));
    }
    for (std::string path = "/model/0"; root.has(path);
         path = fmt::format("/model/{}", document.stages.size())) {
        document.stages.push_back(within(path, [&] { return read_stage(root[path]); }));
    }
    document.feature_order = read_texts(root, "/feature_order");
    document.history = read_texts(root, "/history");
    if (version == 1) migrate_format_1(document);
    return document;
}

}  // namespace latent::store
