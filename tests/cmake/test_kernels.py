"""The kernel check and `paceline affected`, on what nvcc really builds."""

import json
import re
import shutil
import zipfile

from project import Project, cuobjdump
from support import CANARIES, SOURCE, STAND_IN, Scratch, line, main, paceline

# SPILL puts an array in local memory, and SHARED sets the floats of shared memory.
KERNELS = """
__device__ inline float pick(const float* x, int i) {
  float values[SPILL];
  asm volatile("st.f32 [%0], %1;" : : "l"(values + i / 2), "f"(*x) : "memory");
  return values[i];
}
namespace { __global__ void hidden(float* x) { x[0] *= 2; } }
static __global__ void twin(float* x) { x[0] = 1; }
template <class T> __global__ void __launch_bounds__(64) tile(T* x) {
  __shared__ T part[SHARED];
  part[threadIdx.x] = x[0];
  __syncthreads();
  x[1] = part[3];
}
__global__ void gather(float* x, int i) { x[0] = pick(x, i); }
void launch() { hidden<<<1, 1>>>(0); twin<<<1, 1>>>(0); tile<float><<<1, 1>>>(0); gather<<<1, 1>>>(0, 0); }
"""
GATHER = "gather(float*, int)"


def kernels_in(file):
    cases = json.loads(file.read_text())["cases"]
    return {name: case["references"][0] for name, case in cases.items()}


class Kernels(Project):
    def setUp(self):
        self.cuobjdump = cuobjdump()
        super().setUp()
        self.file = self.baselines / "sm_90/k.json"

    def source(self, spill=8, shared=64, more="", rename=("", "")):
        text = KERNELS.replace("SPILL", str(spill)).replace("SHARED", str(shared)) + more
        (self.folder / "k.cu").write_text(text.replace(*rename))

    def start(self, body, *options):
        self.write(body, languages="CXX CUDA")
        found = f"-DPACELINE_CUOBJDUMP={self.cuobjdump}"
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=90-real", found, *options)
        self.make()

    def rebuild(self, **changes):
        self.source(**changes)
        self.make()

    def strict(self, expect, **more):
        run = self.ctest("-L", "kernels", PACELINE_STRICT=1, **more)
        self.assertEqual((run.report["exit_code"], run.code == 0), (expect, expect == 0), run.text)
        return run


class Check(Kernels):
    def test_a_kernels_life(self):
        self.source()
        self.start(
            "add_library(lib k.cu)\npaceline_add_kernel_check(k TARGETS lib BLOCKS ^twin=96 LABELS more)"
        )
        self.assertEqual(self.entries()["k"]["LABELS"], ["kernels", "more", "perf"])
        self.assertEqual(self.strict(4).verdicts, {"sm_90": "new"})
        self.update_baselines()
        self.assertEqual(kernels_in(self.file)[GATHER]["stack_bytes"], 32)
        self.assertEqual(kernels_in(self.file)["twin(float*) [k_cu]"]["block"], 96)
        tile = kernels_in(self.file)["tile<float>(float*)"]
        self.assertEqual((tile["shared_bytes"], tile["block"]), (256, 64))
        self.assertIn("4 kernels within", self.ctest("-V", "-L", "kernels", expect=0).text)
        self.commit()
        self.git("tag", "v1")

        self.rebuild(spill=16, shared=4096)
        run = self.strict(1)
        self.assertEqual(
            run.verdicts, {"sm_90": "pass", GATHER: "regressed", "tile<float>(float*)": "regressed"}
        )
        self.assertIn("stack 32 B -> 64 B", run.cases[GATHER]["reason"])
        self.assertIn("occupancy 100% -> 41% at 64 threads", run.text)
        self.assertIn(GATHER, (self.build / "paceline/junit.xml").read_text())
        self.update_baselines(expect=1)
        self.assertEqual(self.git("status", "--short", "baselines").text, "")

        self.execute("sh", "-c", run.cases[GATHER]["advice"][0].split(": ", 1)[1], expect=0)
        self.assertEqual(self.git("diff", "--numstat").text.split()[:2], ["3", "1"])
        self.assertEqual(set(self.strict(1).cases), {"sm_90", "tile<float>(float*)"})
        results = ["--baselines", "baselines", "--from", self.build / "paceline/results"]
        self.tool("update", *results, "--accept", "larger tiles", expect=0)
        self.strict(0)
        self.assertRegex(self.tool("diff", "v1", expect=0).text, "tile.*slower.*larger tiles")
        self.tool("check", "--test-dir", self.build, "--against", "v1", expect=1)

        self.rebuild(
            spill=16, shared=4096, rename=(" tile", " block"), more="__global__ void added() {}"
        )
        run = self.strict(4)
        self.assertEqual(run.verdicts, {"sm_90": "pass", "added()": "new"})
        self.assertIn("renamed: tile<float>(float*) -> block<float>(float*)", run.text)
        self.rebuild()
        self.assertEqual(self.strict(0).verdicts[GATHER], "faster")
        self.update_baselines()
        self.tool("diff", "v1", expect=0)
        self.commit()
        self.file.write_text(
            self.file.read_text().replace('"stack_bytes": 32', '"stack_bytes": 99')
        )
        self.assertIn("NO STORED REASON", self.tool("diff", "HEAD", expect=1).text)
        self.git("checkout", "baselines")

        self.start("add_library(lib k.cu)\npaceline_add_kernel_check(other TARGETS lib)")
        run = self.strict(4)
        self.assertEqual({each["verdict"] for each in run.report["cases"]}, {"missing", "new"})
        self.follow(run, "If it was renamed")
        self.strict(0)
        self.assertIn("No case moved", self.tool("diff", "HEAD", expect=0).text)

    def test_every_kind_of_target(self):
        self.source()
        (self.folder / "other").mkdir()
        (self.folder / "other/k.cu").write_text(
            "static __global__ void twin(float* x) { volatile float a[4]; a[int(*x)] = 1; *x = a[int(x[1])]; }\n"
            "void more() { twin<<<1, 1>>>(0); }"
        )
        (self.folder / "main.cpp").write_text("void launch(); int main() { launch(); }")
        (self.folder / "caller.cu").write_text(
            "__device__ float far(const float*, int);\n"
            "__global__ void caller(float* x) { *x = far(x, threadIdx.x); }\n"
            "void launch() { caller<<<1, 1>>>(0); }"
        )
        (self.folder / "far.cu").write_text(
            "__device__ float far(const float* x, int i) { volatile float a[30]; a[i] = *x; return a[i / 2]; }"
        )
        self.start("""
            add_library(static STATIC k.cu other/k.cu)
            target_compile_options(static PRIVATE -lineinfo)
            set_target_properties(static PROPERTIES CUDA_ARCHITECTURES "80-real;90")
            add_library(shared SHARED k.cu)
            add_library(rdc STATIC caller.cu far.cu)
            add_executable(linked main.cpp caller.cu far.cu)
            set_target_properties(rdc linked PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
            foreach(target static shared rdc linked)
              paceline_add_kernel_check(${target}_k TARGETS ${target})
            endforeach()
        """)
        self.update_baselines()
        found = {
            f"{file.parent.name} {file.stem}": kernels_in(file)
            for file in self.baselines.glob("*/*.json")
        }
        names = ["(anonymous namespace)::hidden(float*) [k_cu]", GATHER, "tile<float>(float*)"]
        self.assertEqual(list(found["sm_90 shared_k"]), [*names, "twin(float*)"])
        for architecture in ("sm_80", "sm_90"):
            static = found[architecture + " static_k"]
            self.assertEqual(
                [static[f"twin(float*) [k_cu]{n}"]["stack_bytes"] for n in ("", " #2")], [0, 16]
            )
            self.assertEqual(static[names[2]]["shared_bytes"], 256)
        self.assertEqual(found["sm_90 rdc_k"], found["sm_90 linked_k"])
        self.assertGreaterEqual(found["sm_90 rdc_k"]["caller(float*)"]["stack_bytes"], 120)

    def test_what_cannot_be_read_never_passes(self):
        self.source()
        body = "add_library(lib k.cu)\npaceline_add_kernel_check(k TARGETS lib)\n"
        self.start(body)
        self.update_baselines()
        before = self.file.read_text()
        run = self.strict(3, PACELINE_CUOBJDUMP="absent")
        self.assertIn("cuobjdump was not found", run.text)
        self.assertIn(
            "holds no kernel",
            self.tool(
                "check",
                "--baselines",
                "b",
                "--suite",
                "k",
                "--kernels",
                "--",
                self.cuobjdump,
                "/bin/sh",
                expect=2,
            ).text,
        )
        for change, code, message in [
            ("set_target_properties(lib PROPERTIES CUDA_ARCHITECTURES 90-virtual)", 3, "only PTX"),
            ("target_compile_options(lib PRIVATE -G)", 4, "compiled with -G"),
        ]:
            self.start(body + change)
            self.assertIn(message, self.strict(code).text)
            self.assertNotEqual(self.update_baselines("--accept", "why", expect=None).code, 0)
        self.make("--target", "clean")
        self.assertIn("is not built", self.strict(2).text)
        self.assertEqual(self.file.read_text(), before)

        self.start(f'paceline_add_command(s COMMAND "{STAND_IN}" "{self.script([line("a")])[2]}")')
        self.assertIn(
            "no kernel check k",
            self.tool("check", "--test-dir", self.build, "-R", "^k", "--strict", expect=4).text,
        )
        self.commit()
        self.tool(
            "update", "--test-dir", self.build, "-R", "^k", "--prune", "--accept", "gone", expect=0
        )
        self.assertRegex(self.tool("diff", "HEAD", expect=0).text, "removed.*gone")

    def test_mistakes_get_a_clear_message(self):
        for arguments, message in [
            ("k", "give TARGETS"),
            ("k TARGETS absent", "absent is neither a target"),
            ("k TARGETS objects", "Name a target that links it"),
            ("k TARGET objects", "unknown argument TARGET"),
        ]:
            self.write(
                f"add_library(objects OBJECT work.cpp)\npaceline_add_kernel_check({arguments})"
            )
            self.assertIn(message, self.configure(expect=1).text)


MACROS = """
#define K __global__ void
#define LIGHT { p[threadIdx.x] += 1; }
#define SPILL { volatile float a[16]; a[int(*p)] = 1; *p = a[int(p[1])]; }
#define USE(a) { a[threadIdx.x] = *p; __syncthreads(); *p = a[int(p[1])]; }
#define SHARED(n) { __shared__ float a[n]; USE(a) }
"""


class Binaries(Scratch):
    """Without a project: each source is compiled into one static library."""

    def setUp(self):
        self.command = ["--kernels", "--", cuobjdump(), "lib.a"]
        super().setUp()
        self.file = self.baselines / "sm_90/s.json"

    def compile(self, *options, **sources):
        for name, text in sources.items():
            (self.folder / f"{name}.cu").write_text(MACROS + text)
            flags = ["-arch=sm_90"] * (not any("arch" in each for each in options))
            self.execute("nvcc", *flags, *options, "-c", f"{name}.cu", f"-o={name}.cu.o", expect=0)
            self.execute("ar", "r", "lib.a", f"{name}.cu.o", expect=0)

    def take(self, *options, expect=0):
        return self.update(*options, *self.command, expect=expect)

    def judge(self, expect):
        return self.check("--strict", "--results", "results", *self.command, expect=expect)

    def test_shared_memory_counts_before_the_device_link(self):
        self.compile(
            "-rdc=true",
            a="""__shared__ float wide[100];
                __device__ void far(float*);
                template <class T> K tile(T* p) SHARED(64)
                template K tile(float*);
                K file(float* p) USE(wide)
                K all(float* p) { SHARED(8) USE(wide) far(p); }""",
            b="extern __shared__ float wide[100]; __device__ void far(float* p) { SHARED(500) USE(wide) }",
        )
        self.take()
        kernels = kernels_in(self.file)
        self.assertEqual([each["shared_bytes"] for each in kernels.values()], [2432, 400, 256])

    def test_a_kernel_that_became_ptx_is_not_removed(self):
        other = (
            "static K run(float* p) LIGHT K other(float* p) SPILL void go() { run<<<1, 1>>>(0); }"
        )
        self.compile(a="K own(float* p) LIGHT", b=other)
        self.take()
        before = self.file.read_text()
        self.assertNotIn("PTX", self.judge(0).text)
        self.compile("-arch=compute_90", b=other)
        self.assertEqual(
            self.judge(3).verdicts,
            {"sm_90": "pass", "other(float*)": "unavailable", "run(float*) [b_cu]": "unavailable"},
        )
        self.take("--prune", "--accept", "why")
        self.update("--from", "results", expect=0)
        self.assertEqual(self.file.read_text(), before)

    def test_lambdas_may_be_renumbered(self):
        def build(*bodies):
            calls = "".join(f"each<<<1, 1>>>([=] __device__() {body});" for body in bodies)
            functions = "".join(f"void {name}(float* p) {{ {calls} }}" for name in ("f", "g" * 99))
            self.compile(
                "--extended-lambda", a="template <class F> K each(F f) { f(); }" + functions
            )

        build("LIGHT", "SPILL")
        self.take()
        for bodies, others in [
            (["SPILL"], ["missing"] * 2),
            (["SPILL", "LIGHT"], []),
            (["SHARED(9999)", "LIGHT", "SPILL"], ["new"] * 2),
        ]:
            build(*bodies)
            verdicts = self.judge(4 if others else 0).verdicts
            self.assertEqual(sorted(verdicts.values()), [*others, "pass"])
        build("SPILL", "SPILL")
        self.assertEqual(list(self.judge(1).verdicts.values()).count("regressed"), 2)

    def test_a_spill_that_changed_hands_is_reported(self):
        def build(first, second):
            calls = "".join(f"each<<<1, 1>>>([=] __device__() {each});" for each in (first, second))
            text = f"template <class F> K each(F f) {{ f(); }} void f(float* p) {{ {calls} }}"
            self.compile("--extended-lambda", a=text)

        build("LIGHT", "SPILL")
        self.take()
        self.assertNotIn("local memory", self.judge(0).text)
        build("SPILL", "LIGHT")
        self.assertRegex(
            self.judge(0).text,
            r"more local memory, unless only renumbered: each.*stack 0 B -> 64 B",
        )

    def test_static_kernels_are_known_by_their_file(self):
        def build(**bodies):
            text = "static K run(float* p) {0} template <class T> static K tp(T* p) {0}"
            launch = " void {0}() {{ run<<<1, 1>>>(0); tp<float><<<1, 1>>>(0); }}"
            self.compile(**{k: text.format(v) + launch.format(k) for k, v in bodies.items()})

        build(a="LIGHT", b="SPILL")
        self.take()
        build(a="SPILL", b="LIGHT")
        run = self.judge(1)
        for name in ("run(float*)", "tp<float>(float*)"):
            found = [run.verdicts[f"{name} [{file}_cu]"] for file in "ab"]
            self.assertEqual(found, ["regressed", "faster"])

    def test_an_architecture_passes_only_if_a_kernel_did(self):
        self.compile(a="K one(float* p) LIGHT")
        self.take()
        self.compile(a="K one(float* p) SPILL")
        run = self.judge(1)
        self.assertEqual(run.verdicts, {"sm_90": "skipped", "one(float*)": "regressed"})
        self.assertIn("printf", run.text)
        self.assertNotIn("not gated", run.text)
        self.compile(a="K other(float* p) SPILL")
        self.assertEqual(
            self.judge(1).verdicts,
            {"sm_90": "skipped", "one(float*)": "missing", "other(float*)": "regressed"},
        )
        self.take("--accept", "why")
        self.take("--prune", "--accept", "why")
        self.compile(a="K __launch_bounds__(768) other(float* p) SPILL")
        self.assertRegex(self.judge(0).text, "another block size: other.*100% -> 75%")
        self.compile("-G", a="K other(float* p) SPILL")
        text = self.judge(4).text
        self.assertIn("compiled with -G", text)
        self.assertNotRegex(text, "built as|--accept")

    def test_older_results_undo_no_accept(self):
        self.compile(a="K one(float* p) LIGHT")
        self.take()
        self.judge(0)
        self.compile(a="K one(float* p) SPILL")
        self.take("--accept", "why")
        self.assertIn("older baseline", self.update("--from", "results", expect=1).text)
        self.judge(0)
        self.compile(a="K one(float* p) LIGHT")
        self.judge(0)
        self.assertIn("1 faster", self.update("--from", "results", expect=0).text)

    def test_architectures_come_and_go(self):
        self.compile(a="K one(float* p) LIGHT")
        self.take()
        self.compile("-gencode=arch=compute_90a,code=sm_90a", a="K one(float* p) SPILL")
        self.assertEqual(self.judge(1).verdicts["one(float*)"], "regressed")
        self.take(expect=1)
        self.compile("-arch=sm_80", a="K one(float* p) LIGHT")
        self.take()
        run = self.check(*self.command, expect=0)
        self.assertEqual(run.verdicts, {"sm_80": "pass", "sm_90": "skipped"})
        self.check("--strict", "--device", "sm_80", *self.command, expect=0)
        self.assertEqual(self.judge(4).verdicts, {"sm_80": "pass", "sm_90": "missing"})
        self.update("--from", "results", "--prune", "--accept", "why", expect=0)
        self.take("--prune", expect=1)
        self.assertIn("one(float*)", kernels_in(self.file))
        self.take("--prune", "--accept", "why")
        self.assertEqual(self.judge(0).verdicts, {"sm_80": "pass"})

    def test_a_file_may_move_between_sm_90_and_sm_90a(self):
        special = "-gencode=arch=compute_90a,code=sm_90a"
        self.compile(a="K plain(float* p) LIGHT")
        self.compile(special, b="K special(float* p) LIGHT", c="K moved(float* p) LIGHT")
        self.take()
        self.compile(c="K moved(float* p) LIGHT")
        self.assertEqual(self.judge(0).verdicts, {"sm_90": "pass", "sm_90a": "pass"})
        self.compile(special, a="K plain(float* p) SHARED(9999)")
        self.assertEqual(self.judge(1).verdicts["plain(float*)"], "regressed")

    def test_occupancy_is_taken_at_the_block_that_is_launched(self):
        def timed(*launches):
            kernels = [
                {"name": "wide", "launches": 1, "time_us": time_us, "block": [32, warps, 1]}
                for time_us, warps in launches
            ]
            lines = [line(str(i), kernels=[each]) for i, each in enumerate(kernels)]
            shutil.rmtree(self.baselines / "test-gpu", ignore_errors=True)
            self.record(lines)

        self.compile(a="K wide(float* p) LIGHT K __launch_bounds__(64) bound(float* p) LIGHT")
        self.take()
        self.compile(
            a="K wide(float* p) SHARED(9999) K __launch_bounds__(64) bound(float* p) LIGHT"
        )
        self.assertIn("at 256 threads", self.judge(1).text)
        self.command[:0] = ["--block", "^narrow=32", "--block", "d=1024"]
        self.assertIn("at another block size: wide", self.judge(0).text)
        timed((90, 4), (10, 32))
        self.assertIn("at 128 threads", self.judge(1).text)
        timed((10, 4), (90, 32))
        del self.command[:4]
        self.judge(0)
        for rule in ("wide", "wide=0", "wide=2048", "wide=12x"):
            self.assertIn("1 to 1024", self.check("--block", rule, *self.command, expect=2).text)

    def test_one_command_settles_all_that_is_not_gated(self):
        both = [f"-gencode=arch=compute_{each},code=sm_{each}" for each in (80, 90)]
        self.compile(*both, a="K one(float* p) LIGHT K old(float* p) SHARED(8)")
        self.take()
        self.compile(a="K one(float* p) SPILL K added(float* p) LIGHT")
        run = self.judge(1)
        self.assertIn(
            "4 of 5 kernels are not gated: 2 missing on sm_80, 1 missing on sm_90, 1 new on sm_90",
            run.text,
        )
        self.assertEqual((run.text.count("not gated"), run.text.count("--prune")), (1, 1))
        self.follow(run, "To record the new kernels, and remove", expect=1)
        self.assertEqual(self.judge(1).verdicts, {"sm_90": "pass", "one(float*)": "regressed"})

    def test_a_finding_names_its_toolkit_and_architecture(self):
        self.compile(a="K one(float* p) LIGHT K tile(float* p) SHARED(8)")
        self.take("--toolkit", "11.8")
        self.compile(a="K one(float* p) SPILL K tile(float* p) SHARED(16)")
        run = self.judge(1)
        self.assertRegex(
            run.text,
            r"one\(float\*\)  compiled by CUDA 1\d\.\d and its baseline by 11.8, on sm_90: stack",
        )
        self.assertIn("more shared memory, for data or for spills: tile", run.text)

    def test_it_reads_cubins_wheels_thin_archives_and_folders(self):
        def build(body):
            self.compile("-arch=sm_90a", "-Xcompiler=-fPIC", a="K one(float* p) " + body)
            self.execute("nvcc", "-arch=sm_90a", "-cubin", "a.cu", "-o=cache/A1/a.cubin", expect=0)
            self.execute("ar", "rT", "cache/thin.a", "a.cu.o", expect=0)
            self.execute("c++", "-shared", "a.cu.o", "-o", "_ops.so", expect=0)
            with zipfile.ZipFile(self.folder / "ops.whl", "w") as wheel:
                wheel.write(self.folder / "_ops.so", "ops/_ops.so")
                wheel.write("/bin/sh", "ops/.libs/host.so")

        (self.folder / "cache/A1").mkdir(parents=True)
        (self.folder / "cache/A1/a.json").write_text("{}")
        (self.folder / "cache/loop").symlink_to(".")
        build("LIGHT")
        self.take()
        build("SPILL")
        for path in ("cache/A1/a.cubin", "cache", "cache/thin.a", "_ops.so", "ops.whl"):
            self.command[-1] = path
            self.assertEqual(
                self.judge(1).verdicts, {"sm_90a": "skipped", "one(float*)": "regressed"}, path
            )
        (self.folder / "ops.whl").write_bytes((self.folder / "ops.whl").read_bytes()[:99])
        self.assertIn("ops.whl: python3 could not unpack", self.judge(2).text)
        self.command[-1] = "baselines"
        self.assertIn("baselines: holds no kernel", self.judge(2).text)

    def test_the_manuals_recipes_fail_when_affected_does(self):
        blocks = re.findall(r"```sh\n(.*?)```", (SOURCE / "docs/ci.md").read_text(), re.S)
        (recipes,) = [each for each in blocks if "paceline affected" in each]
        (self.folder / "build").mkdir()
        for recipe in recipes.strip().split("\n\n"):
            run = self.execute("sh", "-c", f'PATH="$0:$PATH"; {recipe}', paceline().parent)
            self.assertEqual(run.code, 2, run.text)


class Affected(Kernels):
    def affected(self, *options):
        run = self.execute(
            "sh",
            "-c",
            '"$@" 2>why',
            "-",
            self.build / "paceline/bin/paceline",
            "affected",
            "--test-dir",
            self.build,
            *options,
            expect=0,
        )
        self.assertIn("A change to the host's code", (self.folder / "why").read_text())
        return run.text.splitlines()

    def test_it_lists_what_changed_and_what_it_cannot_vouch_for(self):
        self.source()
        tests = "".join(
            f"TEST(T, {name}) {{ paceline::host({label}).measure([] {{}}); }}\n"
            for name, label in [("Gather", '"a+b"'), ("Tile", ""), ("Blas", ""), ("New", '"x"')]
        )
        body = "add_library(lib SHARED k.cu)\npaceline_add_tests(s SOURCES perf.cpp LIBRARIES lib)"
        self.write(body, languages="CXX CUDA", tests="#include <paceline/paceline.hpp>\n" + tests)
        self.configure(
            "-DCMAKE_CUDA_ARCHITECTURES=90-real", f"-DPACELINE_CUOBJDUMP={self.cuobjdump}"
        )
        self.make()
        shutil.copytree(self.build, self.folder / "before", symlinks=True)
        self.record(
            [
                line(case, launches=1, kernels=[{"name": kernel, "launches": 1, "time_us": 9}])
                for case, kernel in [
                    ("T.Gather/a+b", "gather"),
                    ("T.Tile", "tile<float>"),
                    ("T.Blas", "gemm"),
                    ("T.Gone", "gemm"),
                ]
            ]
        )
        unknown = ["s.T.Blas", "s.T.New/*"]
        self.assertEqual(self.affected("--reference", "before"), unknown)
        self.assertEqual(len(self.affected()), 4)  # These baselines have no fingerprints.

        self.rebuild(shared=12000)
        self.assertIn("s.T.Tile", self.affected("--reference", "before"))

        self.rebuild(spill=16)
        listed = self.affected("--reference", "before")
        self.assertEqual(sorted(listed), sorted([*unknown, "s.T.Gather/a+b"]))
        self.assertIn("the machine code of gather changed", (self.folder / "why").read_text())
        (regex,) = self.affected("--reference", "before", "--regex")
        entries = self.ctest("-N", "-R", regex).text
        self.assertEqual(
            [name in entries for name in ("Gather", "Blas", "New", "Tile")],
            [True, True, True, False],
        )
        for selection in (["-R", regex], [f"--case={name}" for name in listed]):
            self.tool(
                "check",
                "--test-dir",
                self.build,
                *selection,
                "--json",
                "out.json",
                CUDA_VISIBLE_DEVICES="-1",
            )
            cases = json.loads((self.folder / "out.json").read_text())["cases"]
            self.assertEqual({each["case"] for each in cases}, {"T.Gather", "T.Blas", "T.New"})

        # A kind of card whose kernels are unchanged does not vouch for another.
        for kernel, read_us in (("tile<float>", 87), ("gather", 85)):
            kernels = [{"name": kernel, "launches": 1, "time_us": 9}]
            more = {"device": "Two kinds", "canaries_us": CANARIES | {"read": read_us}}
            self.record([line("T.Tile", launches=1, kernels=kernels, **more)])
        self.assertIn("s.T.Tile", self.affected("--reference", "before"))


if __name__ == "__main__":
    main()
