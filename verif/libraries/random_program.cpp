// Prints what cuRAND's host calls give for the generator whose number is the argument.
#include <curand.h>

#include <cstdio>
#include <cstdlib>

int main(int, char** arguments) {
    curandRngType_t type = curandRngType_t(atoi(arguments[1]));
    curandGenerator_t generator;
    if (curandStatus_t status = curandCreateGenerator(&generator, type)) return status;
    constexpr int n = 90000;
    unsigned* words;
    cudaMallocManaged(&words, n * sizeof *words);
    curandSetPseudoRandomGeneratorSeed(generator, 1234);
    curandGenerate(generator, words, 8), curandGenerate(generator, words + 8, n - 8);
    cudaDeviceSynchronize();
    printf("%u %u %u\n", words[0], words[9], words[n - 1]);
    curandSetGeneratorOffset(generator, n - 1), curandGenerate(generator, words, 1);
    cudaDeviceSynchronize();
    printf("%u\n", words[0]);
    curandDestroyGenerator(generator);

    float floats[6];
    double doubles[6];
    curandCreateGeneratorHost(&generator, type);
    curandGenerateUniform(generator, floats, 6), printf("%.8f ", floats[5]);
    curandSetGeneratorOffset(generator, 0);
    curandGenerateNormal(generator, floats, 6, 10, 2), printf("%.8f ", floats[5]);
    curandSetGeneratorOffset(generator, 0);
    curandGenerateLogNormalDouble(generator, doubles, 6, 1, 0.5), printf("%.8f\n", doubles[5]);
    printf("%d ", curandGenerateNormal(generator, floats, 5, 0, 1));
    printf("%d\n", curandGeneratePoisson(generator, words, 4, -1));
}
