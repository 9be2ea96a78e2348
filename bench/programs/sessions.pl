# Splits a web log into sessions, retiring idle ones as it goes, and ranks pages and paths.
use strict;
use warnings;

my $IDLE_SECONDS = 900;
my (%open, %pages, %steps, @finished);

sub retire_before {
    my ($moment) = @_;
    for my $client (grep { $open{$_}[-1]{second} < $moment } keys %open) {
        my $hits = delete $open{$client};
        $steps{"$hits->[$_ - 1]{path} > $hits->[$_]{path}"}++ for 1 .. $#$hits;
        push @finished, {
            client => $client,
            start  => $hits->[0]{second},
            terms  => [map { $_->{query}{q} } @$hits],
        };
    }
}

while (my $line = <>) {
    my ($client, $second, $path, $query, $status, $bytes, $agent) =
        $line =~ /^(\S+) (\d+) "GET ([^?]+)\?([^"]*)" (\d+) (\d+) "(.*)"$/ or die "bad line $.";
    push @{ $open{$client} },
        { second => $second, path => $path, agent => $agent, query => { split /[&=]/, $query } };
    $pages{$path}{bytes} += $bytes;
    $pages{$path}{statuses}{$status}++;
    retire_before($second - $IDLE_SECONDS) if $. % 5000 == 0;
}
retire_before(9**9**9);

for my $path (sort { $pages{$b}{bytes} <=> $pages{$a}{bytes} or $a cmp $b } keys %pages) {
    my $statuses = $pages{$path}{statuses};
    print join(" ", $path, map {"$_=$statuses->{$_}"} sort keys %$statuses), "\n";
}
print "$_ $steps{$_}\n" for sort grep { $steps{$_} > 1 } keys %steps;
print "$_->{client}: @{ $_->{terms} }\n"
    for sort { $a->{start} <=> $b->{start} or $a->{client} cmp $b->{client} } @finished;
