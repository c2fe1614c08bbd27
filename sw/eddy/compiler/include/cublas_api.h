// Programs include this beside cublas_v2.h, which has everything.
#include <cublas_v2.h>
