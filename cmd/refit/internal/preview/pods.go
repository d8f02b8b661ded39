package preview

import (
	"bytes"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// protobufMagic begins each of the API server's answers in that format.
var protobufMagic = []byte("k8s\x00")

// listPods decodes each page while the API server works on the next. In a large
// cluster the one takes about as long as the other.
func listPods(ctx context.Context, core rest.Interface, take func(*corev1.Pod)) error {
	group, ctx := errgroup.WithContext(ctx)
	pages := make(chan []byte, 2)
	group.Go(func() error {
		defer close(pages)
		for options := (metav1.ListOptions{Limit: pageSize}); ; {
			page, next, err := podPage(ctx, core, options)
			if err != nil {
				return err
			}
			select {
			case pages <- page:
			case <-ctx.Done():
				return ctx.Err()
			}
			if options.Continue = next; next == "" {
				return nil
			}
		}
	})
	group.Go(func() error {
		for page := range pages {
			list := corev1.PodList{Items: make([]corev1.Pod, 0, pageSize)}
			if err := list.Unmarshal(page); err != nil {
				return err
			}
			each(list.Items, take)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return fmt.Errorf("cannot list pods: %w", err)
	}
	return nil
}

// podPage returns an encoded PodList, and the token for the next.
func podPage(ctx context.Context, core rest.Interface, options metav1.ListOptions) (page []byte, next string, _ error) {
	result := core.Get().Resource("pods").SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).
		SetHeader("Accept", runtime.ContentTypeProtobuf).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, "", err
	}
	body, _ := result.Raw()
	body, isProtobuf := bytes.CutPrefix(body, protobufMagic)
	var envelope runtime.Unknown
	if !isProtobuf || envelope.Unmarshal(body) != nil {
		return nil, "", fmt.Errorf("the answer is not %s", runtime.ContentTypeProtobuf)
	}
	// All list types share one protobuf layout, and metav1.List leaves the items undecoded.
	var outline metav1.List
	err := outline.Unmarshal(envelope.Raw)
	return envelope.Raw, outline.Continue, err
}
