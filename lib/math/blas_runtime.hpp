#pragma once

/// Limits OpenBLAS to one thread a call, and to the address space that ulimit allows.
namespace latent {

/// A guard for every call of OpenBLAS. An Error if its working memory does not fit, which OpenBLAS
/// would try to allocate for ever.
class BlasCall {
public:
    BlasCall();
    BlasCall(const BlasCall&) = delete;
    ~BlasCall();
};

/// The number of threads that may call OpenBLAS at once. Set it before the first call.
void expect_blas_callers(int count);

}  // namespace latent
