// a and b see one `stop`.
struct P{int n;};
__constant__ const float coef[4]={0,0,0,0};
__device__ const volatile int stop=0;
__global__ void a(float*p){while(!stop) p[0]+=1;}
__global__ void b(float*p){while(!stop) p[1]+=1;}
