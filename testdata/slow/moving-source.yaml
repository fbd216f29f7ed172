# A point source that moves, so that each step of the loop has a kernel of its own.
version: 1
params: {n: 1000}
programs:
- source: |
    #define P int x=get_global_id(0),y=get_global_id(1),i=y*64+x;
    kernel void gx(global const float*u,global float*f){P f[i]=u[y*64+min(x+1,63)]-u[i];}
    kernel void gy(global const float*u,global float*f){P f[i]=u[min(y+1,63)*64+x]-u[i];}
    kernel void up(global const float*f,global const float*g,global float*u,float dt){P u[i]+=dt*(f[i]-f[y*64+max(x-1,0)]+g[i]-g[max(y-1,0)*64+x]);}
    kernel void src(global float*u,int t){P if(x==t%64&&y==t/64%64)u[i]+=1;}
buffers:
  u: {type: float, count: 4096, init: random}
  f: {type: float, count: 4096, internal: true}
  g: {type: float, count: 4096, internal: true}
commands:
- {repeat: n, as: t, commands: [{kernel: gx, global: [64, 64], args: [u, f]}, {kernel: gy, global: [64, 64], args: [u, g]}, {kernel: up, global: [64, 64], args: [f, g, u, 0.1 + t * 1e-6]}, {kernel: src, global: [64, 64], args: [u, t]}]}
