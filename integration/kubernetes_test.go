package integration

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"framefs/internal/testkit"
)

// testKubernetesExample runs the example's command for every index at once, as the Job's pods do.
func testKubernetesExample(t *testing.T, b testBucket) {
	var job struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct {
					Containers []struct{ Command, Args []string }
				}
			}
		}
	}
	if err := yaml.Unmarshal(readFile(t, filepath.Join(testkit.Root(), "examples/kubernetes-export.yaml")), &job); err != nil {
		t.Fatal(err)
	}
	container := job.Spec.Template.Spec.Containers[0]
	src, parts, single := t.TempDir(), t.TempDir(), t.TempDir()
	video := readFile(t, numberedVideo(t, filepath.Join(t.TempDir(), "a.mp4"), 3))
	for n := range 2*job.Spec.Completions + 1 {
		writeFile(t, filepath.Join(src, fmt.Sprintf("%d.mp4", n)), video)
	}
	url := b.upload(t, src)

	var pods []*exec.Cmd
	for index := range job.Spec.Completions {
		fill := strings.NewReplacer("$(PART)", fmt.Sprint(index), "s3://bucket/videos", url, "/out/shards", parts,
			"/cache", t.TempDir(), "=1000", "=2")
		args := slices.Concat(container.Command[1:], container.Args)
		for i := range args {
			args[i] = fill.Replace(args[i])
		}
		pod := command(t, args...)
		pod.Stderr = new(strings.Builder)
		if err := pod.Start(); err != nil {
			t.Fatal(err)
		}
		pods = append(pods, pod)
	}
	for _, pod := range pods {
		if err := pod.Wait(); err != nil {
			t.Errorf("%s: %v\n%s", pod, err, pod.Stderr)
		}
	}
	framefs(t, "export", "--view", "shards", "--shard-size", "2", url, single)
	wantSameTree(t, exportedFiles(t, parts), exportedFiles(t, single))
}
