# Nine small commands whose indices have divisions and remainders inside one another.
version: 1
programs:
- source: |
    typedef struct { uchar a; uint b; ushort c[3]; } S;
    typedef struct __attribute__((packed)) { uchar a; uint b; ushort c; } P;
    typedef union { uint u[2]; ushort s[4]; uchar c[8]; ulong l; } U;
    constant ushort T[7] = {3, 60000, 17, 0, 255, 256, 9};
    uint bump(uint *p, uint v) { if (v & 1) { *p += v; return 1; } for (uint j = 0; j < (v & 3); j++) { *p ^= j + v; if (*p & 8) return 2; } return *p; }
    S mk(S s, uint v) { s.c[v % 3] += v; s.a++; return s; }
    kernel void k0(global const uint*a,global const uint*b,global uint*out,uint s,int ph){
     local uint t0[2],t1[2]; int lx=get_local_id(0),l=get_local_id(1)*2+lx,gr=get_group_id(0)+get_group_id(1)*get_num_groups(0); int i=(get_global_id(1)-get_global_offset(1))*4+get_global_id(0)-get_global_offset(0); int me=i; uint x=i,y=s,z=7; if(gr==1)return;for(int r1=0;r1<3;r1++){x+=r1; if(((a[(0)*36+me]*31u+2u) & 2)){x=x*5u+(y+4u); x=x*5u+((a[(0)*36+me]+z)+min(s,4u));}else{out[(0)*36+me]=((i%-2) > 35?(x&4?a[(1)*36+me]:6u):((uint)(i%16)+a[(0)*36+me]));} out[(0)*36+me]=(min(8u,(uint)i)*31u+(uint)(((ulong)z*3u)>>17)); y=y*5u+(uint)(((ulong)(uint)(short)z*(uint)((int)a[((uint)(int)((uint)(int)((long)(int)(uchar)(i-16)*5/-3)/1u%1024u)%2)*36+me]%-5))>>17);barrier(CLK_LOCAL_MEM_FENCE); if(r1==(gr&1))continue; t0[l]=(x&4?a[((uint)(i+16)%2)*36+me]:a[(1)*36+me]); barrier(CLK_LOCAL_MEM_FENCE); y=y*3u+t0[x%2]; barrier(CLK_LOCAL_MEM_FENCE);}for(int j=0;j<2;j++) out[(j)*36+me]=x*3u+y*5u+z+j;
    }
    kernel void k1(global const uint*a,global const uint*b,global uint*out,uint s,int ph){
     uint acc=0; for(int c=0;c<4;c++){int i=get_global_id(0)*4+c,me=i; uint x=i,y=s,z=7; z=z*5u+(uint)((int)(z+s)>>1); acc=acc*3u+a[i]+x; } out[get_global_id(0)]=acc;
    }
buffers:
  B0: {"type": "uint", "count": 160, "init": {"random": [0, 100000]}}
  B1: {"type": "uint", "count": 160, "init": {"random": [0, 100000]}}
  B2: {"type": "uint", "count": 160, "init": {"random": [0, 100000]}, "internal": true}
commands:
- {"kernel": "k1", "global": 9, "args": ["B0 + 0", "B2 + 0", "B1 + 0", 2, 0]}
- {"repeat": 3, "as": "t", "commands": [{"kernel": "k0", "global": 36, "local": 2, "args": ["B1 + 0", "B2 + 0", "B1 + 0", 2, "t%2"]}, {"kernel": "k0", "global": 36, "local": 2, "args": ["B1 + 0", "B2 + 0", "B1 + 0", 2, "t%2"]}]}
- {"kernel": "k1", "global": 9, "args": ["B1 + 0", "B1 + 80", "B2 + 0", 4, 0]}
- {"kernel": "k1", "global": 9, "args": ["B2 + 0", "B2 + 0", "B0 + 0", 0, 1]}
