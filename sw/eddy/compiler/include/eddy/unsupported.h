// Parts of CUDA that Eddy lacks, declared so that using one gives an error that names it.
#pragma once

#include <eddy/language.h>

#define EDDY_LACKS(what) __attribute__((unavailable("Eddy does not support " what)))
#define EDDY_TEXTURES EDDY_LACKS("textures and surfaces; pass a pointer to the data")

typedef unsigned long long cudaTextureObject_t EDDY_TEXTURES;
struct EDDY_TEXTURES cudaArray;
typedef unsigned long long cudaSurfaceObject_t EDDY_TEXTURES;

#define EDDY_MISSING(name, why) template <class T = float, class... A> __device__ T name(A...) why;
EDDY_MISSING(tex1D, EDDY_TEXTURES)
EDDY_MISSING(tex1Dfetch, EDDY_TEXTURES)
EDDY_MISSING(tex2D, EDDY_TEXTURES)
EDDY_MISSING(tex3D, EDDY_TEXTURES)
EDDY_MISSING(tex1DLayered, EDDY_TEXTURES)
EDDY_MISSING(tex2DLayered, EDDY_TEXTURES)
EDDY_MISSING(texCubemap, EDDY_TEXTURES)
EDDY_MISSING(surf2Dread, EDDY_TEXTURES)
EDDY_MISSING(surf2Dwrite, EDDY_TEXTURES)
#undef EDDY_MISSING

#undef EDDY_TEXTURES
