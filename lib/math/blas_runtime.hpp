#pragma once

/// How OpenBLAS is kept to one thread a call, and within a limit on the address space.
namespace latent {

/// Held during every call of OpenBLAS. It throws if there is no room for the working memory,
/// which OpenBLAS would try to get for ever; but not an Error, which a search might pass over.
class BlasCall {
public:
    BlasCall();
    BlasCall(const BlasCall&) = delete;
    ~BlasCall();
};

/// The number of threads that may call OpenBLAS at once. Set it before the first call.
void expect_blas_callers(int count);

}  // namespace latent
