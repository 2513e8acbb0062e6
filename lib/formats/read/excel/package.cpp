#include "formats/read/excel/package.hpp"

#include <expat.h>

#include <array>
#include <filesystem>

#include "base/error.hpp"

namespace latent::formats::excel {
namespace {

// Sheets are compressed 5 to 30 times, and may be read twice. A zip bomb reaches 1,000 times.
constexpr Index most_expansion = 200;
constexpr Index always_allowed_bytes = 32 << 20;
// Far beyond any workbook. Expat takes memory for each level, and quadratic time for a long tag.
constexpr std::size_t most_depth = 100;
constexpr std::size_t most_bytes_between_tags = 4 << 20;

std::string_view local_name(const char* name) {
    const char* end = name;
    for (; *end != '\0'; ++end) {
        if (*end == ':') name = end + 1;
    }
    return {name, end};
}

class XmlParser {
public:
    explicit XmlParser(Callback<bool(const Tag&)> visit) : visit_(visit) {
        if (!parser_) throw std::bad_alloc();
        XML_SetUserData(parser_.get(), this);
        XML_SetElementHandler(parser_.get(), call<&XmlParser::start>, call<&XmlParser::end>);
        XML_SetCharacterDataHandler(parser_.get(), call<&XmlParser::add_text>);
        XML_SetStartDoctypeDeclHandler(parser_.get(), call<&XmlParser::refuse_doctype>);
    }

    /// False once the visitor has had enough. An empty chunk ends the document.
    bool feed(std::string_view chunk) {
        bytes_since_tag_ += chunk.size();
        if (bytes_since_tag_ > most_bytes_between_tags)
            throw Error("an XML element has over {}", describe_bytes(most_bytes_between_tags));
        if (stopped_) return false;
        const auto status =
            XML_Parse(parser_.get(), chunk.data(), static_cast<int>(chunk.size()), chunk.empty());
        if (failure_) std::rethrow_exception(failure_);
        if (status == XML_STATUS_OK || stopped_) return !stopped_;
        throw Error("the Excel workbook is damaged: {} in its XML",
                    XML_ErrorString(XML_GetErrorCode(parser_.get())));
    }

private:
    /// No exception may pass through Expat.
    template <auto handler, class... Args>
    static void call(void* data, Args... args) {
        auto& self = *static_cast<XmlParser*>(data);
        try {
            if (self.stopped_ || (self.*handler)(args...)) return;
        } catch (...) {
            self.failure_ = std::current_exception();
        }
        self.stopped_ = true;
        XML_StopParser(self.parser_.get(), XML_FALSE);
    }

    bool start(const char* name, const char** attributes) {
        if (depth_ == most_depth) throw Error("its XML is nested over {} deep", most_depth);
        bytes_since_tag_ = 0;
        text_.clear();
        // Siblings mostly have the same name.
        if (const auto local = local_name(name); open_[++depth_] != local) open_[depth_] = local;
        return visit_({open_[depth_], open_[depth_ - 1], attributes});
    }

    bool end(const char* /*name*/) {
        --depth_;
        return visit_({open_[depth_ + 1], open_[depth_], nullptr, text_});
    }

    bool add_text(const char* text, int size) {
        text_.append(text, size);
        return true;
    }

    // NOLINTNEXTLINE(readability-convert-member-functions-to-static)
    bool refuse_doctype(const char* /*name*/, const char* /*system*/, const char* /*public*/,
                        int /*subset*/) {
        throw Error("its XML has a DOCTYPE, which a workbook may not have");  // nor so, entities
    }

    std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate(nullptr),
                                                                    XML_ParserFree};
    Callback<bool(const Tag&)> visit_;
    std::array<std::string, most_depth + 1> open_;  ///< the names of the elements, from 1
    std::size_t depth_ = 0;
    std::string text_;
    std::size_t bytes_since_tag_ = 0;
    bool stopped_ = false;
    std::exception_ptr failure_;
};

}  // namespace

std::string_view Tag::operator[](std::string_view attribute) const {
    for (const char** pair = attributes; *pair; pair += 2) {
        if (local_name(pair[0]) == attribute) return pair[1];
    }
    return {};
}

bool Tag::has_flag(std::string_view attribute) const {
    return (*this)[attribute] == "1" || (*this)[attribute] == "true";
}

Package::Package(const store::Input& input)
    : archive_(input), most_bytes_(always_allowed_bytes + most_expansion * input.file()->size()) {
    archive_.refuse_trailing_data();
    for (const auto& member : archive_.members())
        members_[lowercase(replace_all(member, "\\", "/"))] = member;
}

void Package::parse(const std::string& part, Callback<bool(const Tag&)> visit) const {
    const auto member = members_.find(lowercase(part));
    if (member == members_.end())
        throw Error("the Excel workbook is damaged: it lacks {}", in_quotes(part));
    XmlParser parser(visit);
    archive_.read(member->second, [&](std::string_view chunk) {
        unpacked_ += std::ssize(chunk);
        if (unpacked_ > most_bytes_)
            throw Error("the workbook unpacks to over {} times its size; save the sheet as CSV",
                        most_expansion);
        return parser.feed(chunk);
    });
    parser.feed("");
}

std::map<std::string, Relationship> Package::relationships(const std::string& part) const {
    const std::filesystem::path path(part);
    const auto folder = path.parent_path();
    std::map<std::string, Relationship> found;
    parse((folder / "_rels" / path.filename()).string() + ".rels", [&](const Tag& tag) {
        if (!tag.starts("Relationship")) return true;
        const std::string_view type = tag["Type"];
        found[std::string(tag["Id"])] = {
            std::string(type.substr(type.rfind('/') + 1)),
            (folder / tag["Target"]).lexically_normal().relative_path().string()};
        return true;
    });
    return found;
}

}  // namespace latent::formats::excel
