// cuBLAS's first interface. It is C and C++ alike.
#include <cublas.h>
#include <stdio.h>

int main(void) {
    float a[] = {1, 2, 3, 4}, c[4], *on_a, *on_c;
    if (cublasInit() || cublasAlloc(4, 4, (void**)&on_a) || cublasAlloc(4, 4, (void**)&on_c)) return 1;
    cublasSetVector(4, 4, a, 1, on_a, 1);
    cublasSgemm('t', 'N', 2, 2, 2, 2, on_a, 2, on_a, 2, 0, on_c, 2);
    cublasSaxpy(4, -1, on_a, 1, on_c, 1);
    cublasGetVector(4, 4, on_c, 1, c, 1);
    printf("%g %g %g %g %g ", c[0], c[1], c[2], c[3], cublasSdot(2, on_a, 1, on_a + 2, 1));
    cublasStatus before = cublasGetError();
    cublasSgemv('x', 2, 2, 1, on_a, 2, on_a, 1, 0, on_c, 1);
    cublasStatus after = cublasGetError();
    printf("%d %d %d", before, after, cublasGetError());
    return cublasFree(on_a) || cublasShutdown();
}
