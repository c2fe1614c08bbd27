"""cuBLAS and cuRAND, as more rows of the runtime's table. All their arithmetic is on the device.

cublas    handles, and the calls: each checks its arguments, and describes them to `blas`
blas      products and reductions from `eddy.ops`, on `strided` matrices
strided   a batch of matrices with any strides, and `blas.cu`'s kernels that read and write them
curand    generators, whose kernel is `curand.cu`
calls     what both share: handles, and errors as a status

Every program loads these modules, and `eddy.ops` takes most of a second to import. So they import
it, and `ml_dtypes`, only when a call needs them.
"""
