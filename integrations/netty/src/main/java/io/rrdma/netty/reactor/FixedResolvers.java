package io.rrdma.netty.reactor;

import io.netty.resolver.AbstractAddressResolver;
import io.netty.resolver.AddressResolver;
import io.netty.resolver.AddressResolverGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Promise;
import io.rrdma.netty.RdmaAddress;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Resolves everything to one address, since an HTTP client takes only a host and a port. */
final class FixedResolvers extends AddressResolverGroup<SocketAddress> {
  private final RdmaAddress address;

  FixedResolvers(RdmaAddress address) {
    this.address = address;
  }

  @Override
  protected AddressResolver<SocketAddress> newResolver(EventExecutor executor) {
    return new AbstractAddressResolver<>(executor, SocketAddress.class) {
      @Override
      protected boolean doIsResolved(SocketAddress asked) {
        return false;
      }

      @Override
      protected void doResolve(SocketAddress asked, Promise<SocketAddress> answer) {
        answer.setSuccess(address);
      }

      @Override
      protected void doResolveAll(SocketAddress asked, Promise<List<SocketAddress>> answer) {
        answer.setSuccess(List.of(address));
      }
    };
  }

  /** Reactor Netty keeps a connection pool for each value. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FixedResolvers that && address.equals(that.address);
  }

  @Override
  public int hashCode() {
    return address.hashCode();
  }
}
