#pragma once

#include <map>

#include "formats/zip.hpp"

namespace latent::formats::excel {

/// The start or the end of an XML element. Names are without their namespace prefixes.
struct Tag {
    /// Of a start tag; empty if it has no such attribute.
    std::string_view operator[](std::string_view attribute) const;
    /// Whether that attribute is true.
    bool has_flag(std::string_view attribute) const;

    bool is_start() const { return attributes != nullptr; }
    bool starts(std::string_view element) const { return is_start() && name == element; }
    bool ends(std::string_view element) const { return !is_start() && name == element; }

    std::string_view name;
    std::string_view parent;
    const char** attributes = nullptr;  ///< names and values in turn
    std::string_view text{};            ///< before an end tag
};

struct Relationship {
    std::string type;  ///< the last word of its URI, such as "worksheet"
    std::string part;
};

/// The XML parts of an Office file, in their zip archive (ECMA-376, part 2).
class Package {
public:
    explicit Package(const store::Input& input);

    bool has(const std::string& part) const { return members_.contains(lowercase(part)); }

    /// Streams the tags of a part, until `visit` returns false.
    void parse(const std::string& part, Callback<bool(const Tag&)> visit) const;

    /// Those of a part, or of the package if `part` is empty, by their ids.
    std::map<std::string, Relationship> relationships(const std::string& part) const;

    /// The limit on all that is unpacked, and on the table that is made of it.
    Index most_bytes() const { return most_bytes_; }

private:
    ZipArchive archive_;
    std::map<std::string, std::string> members_;  ///< by the name of the part in lower case
    Index most_bytes_;
    mutable Index unpacked_ = 0;
};

}  // namespace latent::formats::excel
