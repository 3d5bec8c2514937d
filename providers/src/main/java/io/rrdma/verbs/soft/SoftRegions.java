package io.rrdma.verbs.soft;

import java.security.SecureRandom;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A device's registered memory, by key. Keys are random, so that a peer cannot guess one. */
final class SoftRegions {
  private static final SecureRandom RANDOM = new SecureRandom();

  final NumberTable<SoftRegion> table = new NumberTable<>(RANDOM::nextInt);

  /** The region, if it allows this access. */
  @Nullable SoftRegion find(DomainScope scope, int key, long address, long length, int rights) {
    SoftRegion region = table.get(key);
    return region != null
            && region.belongsTo(scope, rights)
            && (region.rights & rights) == rights
            && region.covers(address, length)
            && region.isMapped()
        ? region
        : null;
  }

  /** Why {@link #find} found nothing. */
  SoftFault refusal(DomainScope scope, int key, int rights) {
    SoftRegion region = table.get(key);
    if (region == null || !region.isMapped()) {
      return SoftFault.BAD_KEY;
    } else if (!region.belongsTo(scope, rights)) {
      return SoftFault.WRONG_DOMAIN;
    }
    return (region.rights & rights) == rights ? SoftFault.OUT_OF_BOUNDS : SoftFault.NO_RIGHTS;
  }

  SoftRegion checked(int key) {
    return Objects.requireNonNull(table.get(key));
  }
}
