# A toolchain file that makes `eddy cc` CMake's CUDA compiler. It lies at the top of the toolkit.
#
# CMake would find out what follows by running NVIDIA's compiler. Its id stands for nvcc's flags.
set(EDDY_TOOLKIT "${CMAKE_CURRENT_LIST_DIR}")
set(CUDAToolkit_ROOT "${EDDY_TOOLKIT}")
set(CUDA_TOOLKIT_ROOT_DIR "${EDDY_TOOLKIT}" CACHE PATH "For find_package(CUDA)")

set(CMAKE_CUDA_COMPILER "${EDDY_TOOLKIT}/bin/nvcc")
set(CMAKE_CUDA_COMPILER_ID_RUN TRUE)
set(CMAKE_CUDA_COMPILER_ID NVIDIA)
set(CMAKE_CUDA_COMPILER_VERSION 12.0.0)
set(CMAKE_CUDA_COMPILER_TOOLKIT_VERSION 12.0.0)
set(CMAKE_CUDA_COMPILER_TOOLKIT_ROOT "${EDDY_TOOLKIT}")
set(CMAKE_CUDA_COMPILER_LIBRARY_ROOT "${EDDY_TOOLKIT}")
set(CMAKE_CUDA_STANDARD_COMPUTED_DEFAULT 17)
set(CMAKE_CUDA_EXTENSIONS_COMPUTED_DEFAULT ON)
set(CMAKE_CUDA_ARCHITECTURES 70 CACHE STRING "They have no effect on Eddy")
foreach(choice ALL ALL_MAJOR NATIVE)
  set(CMAKE_CUDA_ARCHITECTURES_${choice} 70)
endforeach()

find_program(EDDY_HOST_LINKER NAMES g++ clang++ c++ REQUIRED)
set(EDDY_LIBRARIES "\"-L${EDDY_TOOLKIT}/lib64\"")
set(CMAKE_CUDA_COMPILER_PRODUCED_OUTPUT "#$ INCLUDES=\"-I${EDDY_TOOLKIT}/include\"
#$ LIBRARIES=${EDDY_LIBRARIES}
${EDDY_HOST_LINKER} ${EDDY_LIBRARIES} -lcudadevrt -lcudart_static -lrt -lpthread -ldl
")
