"""Mirrors of NVIDIA's archive site, filled with real CUDA files from conda-forge and Debian."""

from support.fakes import TARGET, publish_archives
from support.harness import DATA, TOOLS, TREE, shell, write

CUDA_12 = TOOLS / "cuda12"
DEBIAN = TREE / "build/systems/bookworm+cuda/usr"
# The part of NVIDIA's nvcc.profile that Debian has replaced.
PROFILE = """
    TOP = $(_HERE_)/..
    NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
    PATH += $(TOP)/nvvm/bin:$(_HERE_):
    INCLUDES += "-I$(TOP)/$(_TARGET_DIR_)/include" $(_SPACE_)
    LIBRARIES =+ $(_SPACE_) "-L$(TOP)/$(_TARGET_DIR_)/lib/stubs" "-L$(TOP)/$(_TARGET_DIR_)/lib"
"""


def publish(server, made_once, release, members_by_key, renames=""):
    def archive(key, members):
        tar = f"tar -c {renames} --transform 's,^,{key}-archive/,S'"
        command = members.format(tar=tar) + " | xz -0 -T0"
        return made_once(f"{key}-{release}.tar.xz", command).read_bytes()

    publish_archives(
        server, release, {key: archive(key, each) for key, each in members_by_key.items()}
    )


def publish_cuda_12(server, made_once):
    target = CUDA_12 / TARGET
    profile = write(
        DATA / "profile-12", {"bin/nvcc.profile": (CUDA_12 / "bin/nvcc.profile").read_text()}
    )
    programs = (
        "bin/nvcc bin/ptxas bin/fatbinary bin/nvlink bin/cudafe++ bin/crt nvvm/bin nvvm/libdevice"
    )
    members = {
        "cuda_nvcc": f"cd {CUDA_12} && {{tar}} -h {programs} -C {target} include/crt include/fatbinary_section.h -C {profile} bin/nvcc.profile",
        "cuda_cudart": f"cd {target} && {{tar}} --exclude 'cublas*' include/*.h* lib/libcuda* lib/stubs/libcuda.so",
        "cuda_cccl": f"cd {target} && {{tar}} include/nv include/cuda include/cub include/thrust",
        "cuda_cuobjdump": f"cd {CUDA_12} && {{tar}} -h bin/cuobjdump",
        # libcublasLt is 700 MB of what no test calls, so programs find it in place.
        "libcublas": f"cd {target} && {{tar}} include/cublas* lib/libcublas.so*",
    }
    publish(server, made_once, "12.9.1", members)


def publish_cuda_11(server, made_once):
    shell(TREE / "tests/systems/prepare-debian-cuda")
    profile = write(DATA / "profile-11", {"bin/nvcc.profile": PROFILE})
    own, libraries = (
        "lib/nvidia-cuda-toolkit",
        next(DEBIAN.glob("lib/*-linux-gnu")).relative_to(DEBIAN),
    )
    places = {
        f"{own}/bin/cicc": "nvvm/bin/cicc",
        f"{own}/libdevice": "nvvm/libdevice",
        f"{own}/bin": "bin",
        libraries: "lib",
    }
    programs = f"bin/ptxas bin/fatbinary bin/nvlink bin/cudafe++ {own}/bin/nvcc {own}/bin/cicc {own}/bin/crt {own}/libdevice"
    headers = "$(chroot .. dpkg -L nvidia-cuda-dev | sed -En 's,^/usr/(include/[^/]*[.]h.*),\\1,p' | grep -v curand)"
    members = {
        "cuda_nvcc": f"cd {DEBIAN} && {{tar}} {programs} include/crt -C {profile} bin/nvcc.profile",
        "cuda_cudart": f"cd {DEBIAN} && {{tar}} {headers} {libraries}/libcudart* {libraries}/libcudadevrt.a {libraries}/libculibos.a {libraries}/stubs/libcuda.so",
        "cuda_cccl": f"cd {DEBIAN} && {{tar}} include/nv include/cuda include/cub include/thrust",
        "cuda_cuobjdump": f"cd {DEBIAN} && {{tar}} bin/cuobjdump",
        "libcurand": f"cd {DEBIAN} && {{tar}} include/curand* {libraries}/libcurand*",
    }
    publish(
        server,
        made_once,
        "11.8.0",
        members,
        " ".join(f"--transform 's,^{old},{new},S'" for old, new in places.items()),
    )
