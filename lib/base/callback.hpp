#pragma once

namespace latent {

template <class Signature>
class Callback;

/// A non-owning reference to a function, for parameters only. It never allocates.
template <class Result, class... Args>
class Callback<Result(Args...)> {
public:
    template <class Function>
    Callback(const Function& function)
        : function_(&function), call_([](const void* erased, Args... args) -> Result {
              return (*static_cast<const Function*>(erased))(args...);
          }) {}

    Result operator()(Args... args) const { return call_(function_, args...); }

private:
    const void* function_;
    Result (*call_)(const void*, Args...);
};

}  // namespace latent
